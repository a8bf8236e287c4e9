// cordon doctor PATH...: runs every selected case with cordon's aids and bare, and lists the differences.
#pragma once

#include "workflow/arguments.hpp"

namespace cordon {

// Returns the exit status. Throws UsageError.
int compare_with_bare_run(Arguments arguments);

}  // namespace cordon
