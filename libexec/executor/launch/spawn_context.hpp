// All that a test's process starts with, apart from its command and the preload.
#pragma once

#include <string>

#include "executor/session/slot.hpp"
#include "isolation/spawn.hpp"

namespace cordon {

struct SpawnContext {
  SpawnPlan spawn;
  Environment environment;
};

std::string folder_of(const Slot& slot, const Program& program);

SpawnContext spawn_context_of(Slot& slot, const KnownProgram& known, const Supervision& supervision,
                              bool merges_streams);

}  // namespace cordon
