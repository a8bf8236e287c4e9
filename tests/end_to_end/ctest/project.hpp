// A small CMake project, for running under both cordon and ctest.
#pragma once

#include <string>

#include "support/cordon.hpp"

namespace cordon::testing {

// Configured in build/. Its CMakeLists.txt may call sh(NAME SCRIPT [PROPERTY VALUE]...) to add a test.
class Project : public Workspace {
 public:
  explicit Project(const std::string& lists, const Words& cmake_arguments = {});

  // `cordon run build ARGUMENTS...`
  RunOutcome cordon(Words arguments = {}, const Words& environment = {}) const;
  // Runs both, and checks that they run the same tests, pass and skip the same, and agree on the whole.
  // build/log starts empty for each.
  RunOutcome compare(const Words& arguments = {}) const;
  // "passed", "skipped" or "failed", by name.
  Verdicts under_ctest(Words arguments) const;
};

// The same three words for a run of cordon.
Verdicts in_ctest_terms(const RunOutcome& outcome);

}  // namespace cordon::testing
