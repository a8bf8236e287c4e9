// Which failures a second opinion could explain, and what counts as a different result. No I/O.
#pragma once

#include "model/result.hpp"
#include "verdict/aid_trial.hpp"

namespace cordon {

// Whether the case has failed in every attempt, in a way that an aid could cause and a bare run could disprove.
bool may_be_due_to_aid(const CaseResult& result);

// Whether it went wrong in a way that sharing a file with another case could cause.
bool may_have_collided(const CaseResult& result);

// The result of a further run, for a case whose `first` attempt failed. Fewer aids may only hide the fault, as when
// only a stack revealed an early exit. So a pass counts only if the process really behaved differently.
AidTrial::Result compare_with(const Attempt& first, const Attempt& further);

}  // namespace cordon
