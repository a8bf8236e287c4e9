// The flags that ctest has and cordon otherwise would not.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

void add_ctest_selection(Syntax& verb, Arguments& into);
void add_ctest_running(Syntax& verb, Arguments& into);
// Each with its alternative.
void refuse_other_ctest_flags(Syntax& verb);

}  // namespace cordon
