// Tells an assert that merely rejects its caller's arguments from one that has found a bug. No I/O.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cordon::exploring {

struct FailedAssert {
  std::string expression;
  std::string function;                // without its scope
  std::string source;                  // of its file, up to the assert; empty if that cannot be read
  std::vector<std::string> arguments;  // the names of the called function's parameters, other than its object
  bool may_check_object = false;       // it is in the called function itself, and that takes an object
  bool has_fresh_objects = false;      // no call has changed them since they were made
  std::string later_source;            // the rest of its file
};

bool rejects_arguments(const FailedAssert& failed);

}  // namespace cordon::exploring
