// Tells the preload inside a test's process what to do, through the journal.
#pragma once

#include "executor/launch/launch_plan.hpp"
#include "executor/session/slot.hpp"
#include "isolation/spawn.hpp"

namespace cordon {

void add_preload(Slot& slot, const LaunchPlan& plan, journal::ForkPoint fork_point, Environment& environment,
                 SpawnPlan& spawn);

// Gives the fork server's next child its arguments and variables. False when they do not fit.
bool store_command_for_fork(journal::Journal& journal, const LaunchPlan& plan);

}  // namespace cordon
