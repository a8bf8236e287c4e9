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

// The request as its adapter is to see it, if the listing found that the program sheds the preload.
std::optional<Run> without_lost_preload(const Run& request);

}  // namespace cordon
