// The status model: from the facts about one process to a verdict on each of its cases. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "run/process_facts.hpp"
#include "run/result.hpp"
#include "suite/entry.hpp"

namespace cordon {

// One for each case. Nothing for a case whose end only printed text vouches for: it must run again, alone.
// A process that ended badly always leaves at least one case failed or unresolved.
std::vector<std::optional<Attempt>> judge(ProcessFacts facts, const Policy& policy);

// For a process that should have listed a program's cases, and did not.
Attempt judge_broken_listing(ProcessFacts facts, const Policy& policy);

}  // namespace cordon
