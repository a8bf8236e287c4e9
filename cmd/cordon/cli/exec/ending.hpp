// How `cordon exec` ends, which is all that most runners read of its verdicts.
#pragma once

#include "model/result.hpp"

namespace cordon {

// Both return the exit status. Under ctest, they may end the process by a signal instead.
int end_as(const RunResult& run);
// For a failure that the runner must not take for an expected one.
int end_with_hard_error();

}  // namespace cordon
