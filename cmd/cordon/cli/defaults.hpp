// Fills in what the command line does not give, from --preset and from the current folder.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

// Throws UsageError.
void fill_in_defaults(Arguments& arguments);

}  // namespace cordon
