// A call that a running program made, with its values.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isolation/stacks/process_memory.hpp"
#include "isolation/stacks/values/function_table.hpp"

namespace cordon {

// One that a test can call.
struct CallableFunction : Function {
  std::string module;  // the path of its program or library
  // Set if a test is wanted of it. For a fault, it is the place of its frame, counted from the innermost.
  std::optional<std::size_t> rank;
};

struct RecordedCall;
// The calls that one process has made from outside the library, in order.
using CallLog = std::vector<std::shared_ptr<const RecordedCall>>;

struct RecordedCall {
  const CallableFunction* function = nullptr;
  const CallLog* log = nullptr;
  std::size_t calls_before = 0;  // in the log

  // As they were on entry.
  Address object = 0;
  std::optional<Value> object_value;  // only of a function that has a rank
  std::vector<Value> arguments;

  bool has_returned = false;
  Value result;
  Address result_address = 0;  // where the result is, or points
  // Of each pointer or reference through which the function may write. The others are gaps.
  std::vector<Value> arguments_after;

  [[nodiscard]] bool is_logged() const { return calls_before < log->size() && (*log)[calls_before].get() == this; }
};

inline bool is_writable_through(const Type& type) {
  return (type.kind == Type::Kind::pointer || type.kind == Type::Kind::reference) && !type.has_const_target &&
         !type.is_rvalue;
}

}  // namespace cordon
