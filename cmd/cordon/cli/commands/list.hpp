// What `cordon list` and `cordon run -N` share.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

// Returns the exit status.
int list_cases(const Arguments& arguments);

}  // namespace cordon
