// The flags that ctest has and cordon otherwise would not.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

void add_ctest_selection(Syntax& verb, Arguments& into);
void add_ctest_running(Syntax& verb, Arguments& into);
// Each refusal says what to use instead.
void refuse_other_ctest_flags(Syntax& verb);

// Fills in from --preset what the command line does not give. Throws UsageError.
void take_preset(Arguments& arguments);
// Turns --schedule-random-seed and --output-junit into cordon's own options. Call it once there is a path.
void apply_ctest_flags(Arguments& arguments);

}  // namespace cordon
