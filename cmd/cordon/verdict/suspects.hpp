// Which failures a second opinion could explain, and what counts as a different result. No I/O.
#pragma once

#include "model/result.hpp"
#include "verdict/aid_trial.hpp"

namespace cordon {

// Whether the case has only ever gone wrong, in a way that an aid could cause and a bare run could disprove.
bool may_be_due_to_aid(const CaseResult& result);

// Whether it went wrong in a way that sharing a file with another case could cause.
bool may_have_collided(const CaseResult& result);

// How a further run came out, for a case whose `first` attempt went wrong. Fewer aids may only have hidden the fault,
// as when a stack was what showed an early exit. So a pass counts only where the process did otherwise.
AidTrial::Result compare_with(const Attempt& first, const Attempt& further);

}  // namespace cordon
