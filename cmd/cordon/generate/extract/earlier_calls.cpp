#include "generate/extract/earlier_calls.hpp"

#include <algorithm>
#include <climits>

#include "isolation/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

bool is_standard(const Type& type) { return type.name.starts_with("std::"); }

// `pointers` is how many of them in a row to follow.
void add_addresses(const Value& value, int pointers, std::set<Address>& found) {
  if (const auto* const pointer = std::get_if<Value::Pointer>(&value.content)) {
    found.insert(pointer->address);
    const bool is_container = !pointer->target.empty() && (is_standard(*pointer->target.front().type) ||
                                                           pointer->target.front().type->kind == Type::Kind::array);
    if (!pointer->target.empty() && (pointers > 0 || is_container))
      add_addresses(pointer->target.front(), std::max(pointers - 1, 0), found);
  } else if (const auto* const record = std::get_if<Value::Record>(&value.content)) {
    if (!value.type->is_aggregate) found.insert(record->address);
    for (const Value::Field& field : record->fields) add_addresses(field.value, pointers, found);
  } else if (const auto* const sequence = std::get_if<Value::Sequence>(&value.content)) {
    for (const Value& item : sequence->items) add_addresses(item, pointers, found);
  }
  found.erase(0);
}

// Whatever can be reached from the call's arguments, such as the nodes of a tree.
std::set<Address> addresses_within(const RecordedCall& call) {
  std::set<Address> found;
  for (const Value& argument : call.arguments) add_addresses(argument, INT_MAX, found);
  if (call.object_value) add_addresses(*call.object_value, INT_MAX, found);
  return found;
}

// The objects that begin to exist, or that the caller learns of.
std::set<Address> objects_made_by(const RecordedCall& call) {
  const Function& function = *call.function;
  std::set<Address> made;
  if (function.kind == Function::Kind::constructor) made.insert(call.object);
  const Type& result = *function.result;
  const bool is_plain_data = result.is_aggregate || (is_standard(result) && !result.base_name.ends_with("_ptr"));
  if (!is_plain_data) made.insert(call.result_address);
  for (std::size_t index = 0; index < call.arguments.size(); ++index) made.insert(handle_left_in(call, index));
  if (is_initialiser(function) && function.owner == nullptr) made.merge(objects_changed_by(call));
  made.erase(0);
  return made;
}

bool overlap(const std::set<Address>& some, const std::set<Address>& others) {
  return std::ranges::any_of(some, [&](Address address) { return others.contains(address); });
}

EarlierCalls walk_back(const RecordedCall& last, bool (*is_always_kept)(const RecordedCall&)) {
  EarlierCalls earlier;
  std::set<Address> taken = addresses_taken_by(last);
  std::set<Address> within = addresses_within(last);
  for (std::size_t index = last.calls_before; index-- > 0;) {
    const RecordedCall& call = *(*last.log)[index];
    if (!call.has_returned) continue;
    // What comes before it is about another object at that address.
    if (call.function->kind == Function::Kind::destructor) {
      taken.erase(call.object);
      within.erase(call.object);
      continue;
    }
    const std::set<Address> made = objects_made_by(call);
    const std::set<Address> changed = objects_changed_by(call);
    const bool makes = overlap(made, taken);
    if (!makes && !overlap(changed, taken) && !overlap(changed, within) && !is_always_kept(call)) continue;
    earlier.calls.push_back(&call);
    earlier.makes_object |= makes && (call.function->owner == nullptr || !call.function->owner->is_aggregate);
    std::set<Address> needed = addresses_taken_by(call);
    // A call that may change another object may only have handed out a part of it, which is older.
    const bool is_origin = call.function->kind == Function::Kind::constructor || std::ranges::includes(made, changed);
    for (const Address address : is_origin ? made : std::set<Address>()) {
      const bool is_passed_through =
          address == call.result_address && needed.contains(address) && !is_initialiser(*call.function);
      for (std::set<Address>* const set : {&taken, &within, &needed}) {
        if (!is_passed_through) set->erase(address);
      }
    }
    taken.merge(needed);
  }
  std::ranges::reverse(earlier.calls);
  return earlier;
}

}  // namespace

bool is_initialiser(const Function& function) { return holds(lower_case(function.base_name), "init"); }

Address handle_left_in(const RecordedCall& call, std::size_t argument) {
  const auto* const outer = std::get_if<Value::Pointer>(&call.arguments_after.at(argument).content);
  const auto* const inner = outer != nullptr && !outer->target.empty()
                                ? std::get_if<Value::Pointer>(&outer->target.front().content)
                                : nullptr;
  return inner != nullptr && outer->target.front().type->target().kind != Type::Kind::character ? inner->address : 0;
}

std::set<Address> addresses_taken_by(const RecordedCall& call) {
  std::set<Address> found{call.object};
  for (const Value& argument : call.arguments) add_addresses(argument, 0, found);
  found.erase(0);
  return found;
}

std::set<Address> objects_changed_by(const RecordedCall& call) {
  std::set<Address> changed{call.function->is_const ? 0 : call.object};
  for (const Value& argument : call.arguments) {
    const auto* const pointer = std::get_if<Value::Pointer>(&argument.content);
    if (pointer == nullptr || !is_writable_through(*argument.type)) continue;
    const Type& target = argument.type->target();
    const bool is_number =
        target.kind == Type::Kind::integer || target.kind == Type::Kind::real || target.kind == Type::Kind::boolean;
    if (!is_number && target.kind != Type::Kind::pointer && !is_standard(target)) changed.insert(pointer->address);
  }
  changed.erase(0);
  return changed;
}

EarlierCalls calls_behind(const RecordedCall& call) {
  return walk_back(call, [](const RecordedCall& /*earlier*/) { return false; });
}

EarlierCalls all_calls_before(const RecordedCall& call) {
  return walk_back(call, [](const RecordedCall& earlier) { return !earlier.function->is_const; });
}

}  // namespace cordon
