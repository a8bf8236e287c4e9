#include "generate/extract/call_values.hpp"

#include "isolation/stacks/values/locator.hpp"
#include "isolation/stacks/values/returned_object.hpp"
#include "isolation/stacks/values/value_reader.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

Value whole_value_of(const Object& object, const MemoryView& memory) {
  const NamedObject alone{"", object};
  return read_whole_value(std::span(&alone, 1), 0, memory);
}

// The frame that held the argument has gone.
Object object_of_number(const Value& value) {
  const auto* const pointer = std::get_if<Value::Pointer>(&value.content);
  const auto* const integer = std::get_if<__int128_t>(&value.content);
  const __int128_t number = pointer != nullptr ? pointer->address : integer != nullptr ? *integer : 0;
  Object object = object_of_bytes(std::as_bytes(std::span(&number, pointer != nullptr || integer != nullptr ? 1 : 0)));
  object.type = value.type;
  return object;
}

Address address_of_result(const Object& object, const Value& result) {
  const auto* const record = std::get_if<Value::Record>(&result.content);
  const bool is_owner = record != nullptr && is_any(result.type->base_name, {"unique_ptr", "shared_ptr"});
  const Value& pointing = is_owner && !record->fields.empty() ? record->fields.front().value : result;
  if (const auto* const pointer = std::get_if<Value::Pointer>(&pointing.content)) return pointer->address;
  return object.pieces ? 0 : object.address;
}

}  // namespace

bool read_arguments(RecordedCall& call, pid_t thread, const AddressSpace& space, const Registers& registers,
                    Address caller_stack) {
  const CallableFunction& function = *call.function;
  const CallChain chain{.addresses = {registers.instruction}, .states = {{0, {registers, false, caller_stack}}}};
  ProcessMemory memory(thread);
  const Locator locator(space, chain, memory);
  std::vector<NamedObject> objects;
  for (const LocatedVariable& one : locator.variables_in(0, space.frames_at(registers.instruction).size() - 1)) {
    if (one.declared->kind == Variable::Kind::argument) objects.push_back({one.declared->name, one.object});
  }
  if (objects.size() != function.parameters.size() + (function.owner != nullptr ? 1 : 0)) return false;
  if (function.owner != nullptr) {
    call.object = objects.front().object.number(locator.memory()).value_or(0);
    if (function.rank && function.kind == Function::Kind::method)
      call.object_value = whole_value_of({function.owner, call.object}, locator.memory());
    objects.erase(objects.begin());
  }
  for (std::size_t index = 0; index < objects.size(); ++index)
    call.arguments[index] = read_whole_value(objects, index, locator.memory());
  return true;
}

void read_results(RecordedCall& call, pid_t thread, const Registers& on_entry, const Registers& on_return) {
  ProcessMemory pages(thread);
  const MemoryView memory = view_of(pages);
  const Object result = returned_object(*call.function->result, on_entry, on_return);
  call.has_returned = true;
  call.result = whole_value_of(result, memory);
  call.result_address = address_of_result(result, call.result);
  std::vector<NamedObject> objects;
  for (const Value& argument : call.arguments)
    objects.push_back({call.function->parameters[objects.size()].name, object_of_number(argument)});
  call.arguments_after.clear();
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const Type* const type = call.arguments[index].type;
    call.arguments_after.push_back(is_writable_through(*type) ? read_whole_value(objects, index, memory)
                                                              : Value{type, Gap::not_read});
  }
}

}  // namespace cordon
