// What the tests of values, cores, deadlocks and children share.
#pragma once

#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {

inline constexpr const char* quiet_gdb = "gdb -nx -batch -iex 'set debug-file-directory'";

inline RunOutcome run_evidence(const Workspace& workspace, const std::string& filter, Words options = {},
                               const Words& environment = {}) {
  options.insert(options.end(), {subject("gtest_evidence"), "-k", filter});
  return run_cordon(workspace, options, environment);
}

// From the first frame of that function which has the variable. Empty if there is none.
inline std::string value_of(const ReportedCase& one, std::string_view function, std::string_view name) {
  for (const Stack& stack : one.stacks) {
    for (const Frame& frame : stack.frames) {
      const auto found = std::ranges::find(frame.values, name, &Variable::name);
      if (contains(frame.function, function) && found != frame.values.end()) return found->value;
    }
  }
  return {};
}

}  // namespace cordon::testing
