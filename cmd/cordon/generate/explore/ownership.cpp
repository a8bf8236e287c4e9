#include "generate/explore/ownership.hpp"

#include <algorithm>

namespace cordon::exploring {

bool Ownership::descends_from(std::size_t id, std::size_t ancestor) const {
  const std::optional<std::size_t> parent = handles_.at(id).parent;
  return id == ancestor || (parent && descends_from(*parent, ancestor));
}

std::size_t Ownership::origin_of(std::size_t id) const {
  const std::optional<std::size_t> parent = handles_.at(id).parent;
  return parent ? origin_of(*parent) : id;
}

bool Ownership::allows(std::size_t id, const Operation& operation, const Shape& shape,
                       std::span<const Choice> earlier) const {
  const Handle& handle = handles_.at(id);
  const bool is_callers = handle.role == Role::root || handle.role == Role::dependent;
  if (earlier.empty()) return shape.use == Shape::Use::plain || is_callers;
  const auto is_repeated = [&](const Choice& other) {
    const bool is_harmless = shape.is_const && (other.shape->is_const || operation.function.base_name == "operator=");
    return other.id == id && !is_harmless;
  };
  if (std::ranges::any_of(earlier, is_repeated)) return false;
  const std::size_t first = earlier.front().id;
  const bool is_related = handle.family == handles_.at(first).family;
  switch (shape.use) {
    case Shape::Use::member:
      return handle.parent == first &&
             (handle.role == Role::member || (handle.role == Role::dependent && operation.meaning.releases));
    case Shape::Use::given:
      return is_callers && !descends_from(first, id) &&
             (shape.passing == Shape::Passing::moved || is_related == (handle.role == Role::dependent));
    case Shape::Use::maybe_given:
      return !handle.was_given && !descends_from(first, id) && (is_related || handle.role == Role::root);
    default: return is_related || handle.role == Role::root || shape.is_const;
  }
}

std::vector<std::size_t> Ownership::candidates(const Operation& operation, const Shape& shape,
                                               std::span<const Choice> earlier) const {
  std::vector<std::size_t> ids;
  for (const auto& [id, handle] : handles_) {
    if (handle.is_alive && api_.fits(handle.product, operation, shape) && allows(id, operation, shape, earlier))
      ids.push_back(id);
  }
  return ids;
}

// The handles of the call are one family by now.
void Ownership::retire_after(const Operation& operation, std::span<const Choice> choices) {
  const Choice& first = choices.front();
  const Handle subject = handles_.at(first.id);
  const bool changes = std::ranges::any_of(choices, [](const Choice& one) { return !one.shape->is_const; });
  for (auto& [id, handle] : handles_) {
    if (handle.family != subject.family) continue;
    const bool is_root = handle.role == Role::root;
    // An iterator or a view does not survive a change to what it looks at.
    const bool is_view = (handle.parent && handle.product.is_automatic() && handle.role != Role::root) ||
                         api_.handle_types[handle.product.handle_type].is_view;
    if (first.shape->use == Shape::Use::released) {
      handle.is_alive &= is_root && subject.role != Role::root;
    } else if (changes && id != first.id && !is_root && (operation.meaning.removes || is_view)) {
      handle.is_alive = false;
    }
    // What a reference points into must not change behind its back.
    if (operation.meaning.shares && (choices.size() == 1 || descends_from(id, choices.back().id)))
      handle.is_alive = false;
    for (const Choice& choice : choices) {
      const bool is_gone =
          choice.shape->passing == Shape::Passing::moved || choice.shape->passing == Shape::Passing::by_address;
      if (is_gone && descends_from(id, choice.id)) handle.is_alive = false;
    }
  }
}

void Ownership::record_call(std::size_t id, const Operation& operation, std::span<const Choice> choices) {
  Handle made{.family = id};
  if (!choices.empty()) {
    const std::size_t first = choices.front().id;
    made.parent = first;
    made.family = handles_.at(first).family;
    for (const auto& [other, shape] : choices.subspan(1)) {
      Handle& handle = handles_.at(other);
      const bool may_be_kept = shape->passing == Shape::Passing::as_pointer || shape->use == Shape::Use::given ||
                               (shape->passing == Shape::Passing::as_reference && operation.meaning.adds);
      if (may_be_kept && handle.product.is_automatic() && other > origin_of(first)) may_destroy_objects_ = false;
      const bool is_given =
          shape->use == Shape::Use::given || (shape->use == Shape::Use::maybe_given && handle.role == Role::root);
      if (is_given && !descends_from(first, other)) {
        handle.was_given = shape->use == Shape::Use::maybe_given;
        handle.role = Role::member;
        handle.parent = first;
      }
      const std::size_t joining = handle.family;
      for (auto& entry : handles_)
        entry.second.family = entry.second.family == joining ? made.family : entry.second.family;
    }
    retire_after(operation, choices);
  }
  if (!operation.product || (!choices.empty() && choices.front().shape->use == Shape::Use::released)) return;
  made.product = *operation.product;
  const Meaning& meaning = operation.meaning;
  const bool is_copy = operation.function.kind == Function::Kind::constructor && choices.size() == 1 &&
                       choices.front().shape->handle_type == made.product.handle_type;
  if (choices.empty() || (meaning.shares && choices.size() == 1) ||
      (is_copy && handles_.at(choices.front().id).role == Role::root)) {
    const bool is_lent =
        !made.product.is_automatic() && (meaning.looks_up || made.product.form == Product::Form::reference);
    made.role = is_lent ? Role::neighbour : Role::root;
    made.parent.reset();
  } else if (made.product.is_automatic() || meaning.creates) {
    made.role = Role::dependent;
  } else {
    // A call with two handles may return either.
    const bool is_part = choices.size() == 1 && !meaning.navigates && !meaning.removes;
    made.role = is_part ? Role::member : Role::neighbour;
  }
  handles_[id] = made;
}

bool follows_rules(const Api& api, const Sequence& sequence) {
  Ownership ownership(api);
  for (const Step& step : sequence.steps) {
    const Operation& operation = api.operations[step.operation];
    std::vector<Ownership::Choice> choices;
    bool is_offered = true;
    visit_data(api, step, [&](const Shape& shape, const Datum& datum) {
      if (shape.kind != Shape::Kind::handle || datum.is_null || !is_offered) return;
      const auto id = static_cast<std::size_t>(datum.number);
      is_offered = std::ranges::count(ownership.candidates(operation, shape, choices), id) > 0;
      choices.push_back({id, &shape});
    });
    if (!is_offered) return false;
    ownership.record_call(step.id, operation, choices);
  }
  return !sequence.destroys_objects || ownership.may_destroy_objects();
}

}  // namespace cordon::exploring
