// Carries out one Run: the set-up command, the test's process and the teardown command.
#pragma once

#include "executor/launch/known_program.hpp"
#include "executor/session/slot.hpp"

namespace cordon {

void run_cases(Slot& slot, KnownProgram& known, const Run& request);

}  // namespace cordon
