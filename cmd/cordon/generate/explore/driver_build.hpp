// Compiles the driver.
#pragma once

#include "generate/explore/api.hpp"

namespace cordon::exploring {

// Returns the program, in `folder`. Each call that the compiler or the linker refuses gets an obstacle.
// Throws UsageError.
std::filesystem::path build_driver(Api& api, const Library& library, const std::filesystem::path& folder);

}  // namespace cordon::exploring
