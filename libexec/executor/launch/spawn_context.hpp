// Everything that a test's process starts with: its command, folder, streams, environment, limits and sandbox.
#pragma once

#include "executor/launch/launch_plan.hpp"
#include "executor/session/slot.hpp"
#include "isolation/spawn.hpp"

namespace cordon {

std::string folder_of(const Slot& slot, const Program& program);

SpawnPlan test_spawn_plan(Slot& slot, const LaunchPlan& plan, journal::ForkPoint fork_point);
// For a command that starts together with the test's process.
SpawnPlan companion_spawn_plan(Slot& slot, const LaunchPlan& plan, std::vector<std::string> command);

}  // namespace cordon
