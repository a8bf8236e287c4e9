// For a test that cannot run on this machine.
#pragma once

#include <string>

namespace cordon::testing {

// Ends the test. ctest then reports its program as skipped, unless another of its tests fails. With CI=true it fails.
[[noreturn]] void skip(const std::string& reason);

}  // namespace cordon::testing
