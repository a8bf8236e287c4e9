#include "generate/explore/generator.hpp"

#include <array>

#include "generate/explore/ownership.hpp"
#include "generate/explore/random_values.hpp"

namespace cordon::exploring {
namespace {

constexpr int longest_chain_of_makers = 4;
// For a buffer whose size the callee is not told.
constexpr std::size_t spare_bytes = 256;
constexpr std::size_t spare_elements = 64;

}  // namespace

// One sequence, while it is made.
class Generator::Draft {
 public:
  Draft(const Generator& generator, std::uint64_t number)
      : generator_(generator), api_(generator.api_), random_(generator.seed_, number), ownership_(api_) {}

  Sequence finish() && {
    for (const std::size_t starter : generator_.starters_) add_call(starter, 0);
    const std::vector<std::size_t> chosen = choose_operations();
    for (std::size_t calls = 1 + random_.below(random_.one_in(4) ? 8 : 40); calls > 0 && !is_over_; --calls) {
      const std::size_t operation = random_.one_of(chosen);
      // Many calls in a row fill a container, or empty it.
      for (std::size_t times = random_.one_in(25) ? 2 + random_.below(random_.one_in(4) ? 140 : 20) : 1; times > 0;
           --times)
        add_call(operation, 0);
    }
    return {std::move(steps_), random_.has_extremes(), ownership_.may_destroy_objects()};
  }

 private:
  struct Call {
    const Operation& operation;
    int depth = 0;
    std::optional<std::size_t> preferred;  // as its first handle
    std::vector<Ownership::Choice> choices;
    bool lacks_handle = false;
  };

  // With only a few operations, their calls build on each other, and one that always fails does not end every sequence.
  std::vector<std::size_t> choose_operations() {
    std::vector<std::size_t> chosen{random_.one_of(generator_.targets_)};
    for (std::size_t more = random_.below(12); more > 0; --more) {
      const Operation& known = api_.operations[random_.one_of(chosen)];
      std::vector<std::size_t> types;
      for (const Shape* const handle : known.handles()) types.push_back(handle->handle_type);
      if (known.product) types.push_back(known.product->handle_type);
      const auto users =
          types.empty() || random_.one_in(6) ? generator_.users_.end() : generator_.users_.find(random_.one_of(types));
      const std::vector<std::size_t>& pool = users == generator_.users_.end() ? generator_.targets_ : users->second;
      // Calls that add something give the others more to work on.
      const std::size_t one = random_.one_of(pool);
      chosen.push_back(api_.operations[one].meaning.adds ? one : random_.one_of(pool));
    }
    return chosen;
  }

  bool add_call(std::size_t index, int depth, std::optional<std::size_t> preferred = {}) {
    Call call{api_.operations[index], depth, preferred};
    Step step{.operation = index};
    for (const Shape& shape : call.operation.parameters) step.arguments.push_back(make(shape, call));
    const auto is_alive = [&](const Ownership::Choice& one) { return ownership_.is_alive(one.id); };
    if (call.lacks_handle || is_over_ || steps_.size() >= most_steps || !std::ranges::all_of(call.choices, is_alive))
      return false;
    step.id = steps_.size();
    ownership_.record_call(step.id, call.operation, call.choices);
    steps_.push_back(std::move(step));
    is_over_ = call.operation.meaning.releases && call.operation.parameters.empty();  // as in library_shutdown()
    return true;
  }

  // Prefers a maker that is likely to succeed, and that takes no handle away from this call.
  void add_maker(const Shape& shape, const Call& call) {
    const std::vector<std::size_t>& makers = generator_.makers_.at(&shape);
    std::size_t maker = random_.one_of(makers);
    for (int tries = 0; tries < 6; ++tries) {
      const Operation& operation = api_.operations[maker];
      const bool is_new = operation.meaning.creates || operation.handles().empty();
      const bool is_apt = shape.use == Shape::Use::member
                              ? !is_new
                              : is_new || (operation.meaning.adds && shape.use == Shape::Use::plain);
      if (is_apt && !operation.meaning.removes) break;
      maker = random_.one_of(makers);
    }
    std::optional<std::size_t> preferred = call.preferred;
    if (!call.choices.empty())
      preferred = shape.use == Shape::Use::member ? call.choices[0].id : ownership_.origin_of(call.choices[0].id);
    if (add_call(maker, call.depth + 1, preferred) && random_.one_in(2)) fill_last_product(call.depth + 1);
  }

  // An empty object hides most of its code.
  void fill_last_product(int depth) {
    const std::size_t id = steps_.back().id;
    const auto adders = generator_.adders_.find(api_.operations[steps_.back().operation].product->handle_type);
    if (adders == generator_.adders_.end() || std::exchange(is_filling_, true)) return;
    std::size_t adder = random_.one_of(adders->second);
    for (std::size_t calls = 1 + random_.below(4); calls > 0; --calls) {
      add_call(adder, depth, id);
      if (random_.one_in(2)) adder = random_.one_of(adders->second);
    }
    is_filling_ = false;
  }

  std::size_t choose_handle(const Shape& shape, Call& call) {
    std::vector<std::size_t> ids = ownership_.candidates(call.operation, shape, call.choices);
    if (call.choices.empty() && call.preferred && std::ranges::count(ids, *call.preferred) > 0) ids = {*call.preferred};
    for (int tries = 0; tries < 2 && call.depth < longest_chain_of_makers; ++tries) {
      if (!ids.empty() && (tries > 0 || call.depth > 0 || !random_.one_in(12))) break;
      add_maker(shape, call);
      ids = ownership_.candidates(call.operation, shape, call.choices);
    }
    call.lacks_handle |= ids.empty();
    if (ids.empty()) return 0;
    const std::size_t id = random_.one_in(2) ? random_.one_of(ids) : random_.one_in(2) ? ids.front() : ids.back();
    call.choices.push_back({id, &shape});
    return id;
  }

  void fill_bytes(const Shape& shape, Datum& datum) {
    datum.bytes = shape.is_text || (shape.has_length && random_.one_in(3)) ? random_.text(shape) : random_.binary();
    if (shape.is_text && shape.is_const) return;
    if (shape.is_guarded && !shape.has_length) {
      // It may be taken for a struct with pointers, where zeros are least harmful.
      if (!shape.is_text && !shape.is_const) datum.bytes.clear();
      datum.number = spare_bytes;
    } else if (shape.has_length && !shape.is_const && random_.one_in(2)) {
      datum.bytes.clear();
      datum.number = random_.one_of(std::array{1, 2, 3, 4, 8, 16, 64});
    }
  }

  std::size_t item_count(const Shape& shape) {
    switch (shape.kind) {
      case Shape::Kind::record: return shape.parts.size();
      case Shape::Kind::array: return shape.type->count;
      case Shape::Kind::owner: return 1;
      case Shape::Kind::optional: return random_.one_in(3) ? 0 : 1;
      case Shape::Kind::map: return 2 * random_.below(4);
      case Shape::Kind::list: return shape.parts[0].parts.empty() ? random_.count() : random_.below(4);
      case Shape::Kind::buffer: break;
      default: return 0;
    }
    if (shape.has_length) return random_.count();
    if (!shape.is_guarded || random_.one_in(2)) return 1;
    return shape.parts[0].kind == Shape::Kind::integer || shape.parts[0].kind == Shape::Kind::real ? spare_elements : 1;
  }

  Datum make(const Shape& shape, Call& call) {
    Datum datum;
    datum.is_null = generator_.passes_nulls_ && may_be_null(shape) && random_.one_in(10);
    if (datum.is_null || call.lacks_handle) return datum;
    switch (shape.kind) {
      case Shape::Kind::integer: datum.number = random_.integer(shape); break;
      case Shape::Kind::real: datum.real = random_.real(shape); break;
      case Shape::Kind::string:
      case Shape::Kind::stream: datum.bytes = random_.text(shape); break;
      case Shape::Kind::bytes: fill_bytes(shape, datum); break;
      case Shape::Kind::handle: datum.number = choose_handle(shape, call); break;
      default:
        for (std::size_t item = 0, count = item_count(shape); item < count; ++item)
          datum.items.push_back(make(part_for(shape, item), call));
    }
    return datum;
  }

  const Generator& generator_;
  const Api& api_;
  RandomValues random_;
  Ownership ownership_;
  std::vector<Step> steps_;
  bool is_over_ = false;
  bool is_filling_ = false;
};

Generator::Generator(const Api& api, std::uint64_t seed, bool passes_nulls)
    : api_(api), seed_(seed), passes_nulls_(passes_nulls) {
  for (std::size_t index = 0; index < api.operations.size(); ++index) {
    const Operation& operation = api.operations[index];
    if (!operation.obstacle.empty()) continue;
    if (operation.starts_library()) starters_.push_back(index);
    if (operation.is_target && !operation.starts_library()) targets_.push_back(index);
    const std::vector<const Shape*> handles = operation.handles();
    for (const Shape* const handle : handles) {
      for (std::size_t other = 0; other < api.operations.size(); ++other) {
        const Operation& maker = api.operations[other];
        if (maker.obstacle.empty() && maker.product && api.fits(*maker.product, operation, *handle))
          makers_[handle].push_back(other);
      }
    }
    for (std::size_t type = 0; type < api.handle_types.size() && operation.is_target && !handles.empty(); ++type) {
      if (!api.fits({.handle_type = type}, operation, *handles[0])) continue;
      users_[type].push_back(index);
      if (operation.meaning.adds && !operation.meaning.removes) adders_[type].push_back(index);
    }
  }
  if (targets_.empty()) targets_.swap(starters_);
}

Sequence Generator::sequence(std::uint64_t number) const { return Draft(*this, number).finish(); }

}  // namespace cordon::exploring
