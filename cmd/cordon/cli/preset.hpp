// --preset: fills in what the command line leaves unsaid.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

// Throws UsageError.
void take_preset(Arguments& arguments);

}  // namespace cordon
