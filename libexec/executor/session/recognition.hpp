// Chooses a program's framework, and has its adapter list the cases.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "executor/launch/known_program.hpp"

namespace cordon {

struct Recognition {
  Recognised recognised;
  std::vector<ListedCase> cases;
};

using TryAs = std::function<Trial(const Framework&, const Command&)>;

Recognition recognise(const KnownProgram& known, const Subject& subject, const TryAs& try_program);

// If the listing found that the program loses the preload: the same request, to be run without it.
std::optional<Run> without_lost_preload(const Run& request);

}  // namespace cordon
