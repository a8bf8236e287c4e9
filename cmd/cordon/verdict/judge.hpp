// The status model: from the facts about one process to a verdict on each of its cases. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "model/policy.hpp"
#include "model/process_facts.hpp"
#include "model/result.hpp"

namespace cordon {

struct Judgement {
  // One for each case. Empty if only printed output says that the case ended: it must run again, alone.
  std::vector<std::optional<Attempt>> attempts;
  std::size_t blamed = 0;  // the case that is blamed for a fault of the process as a whole
  // Set when the process failed only after all its cases had ended: the blamed case's verdict before that.
  std::optional<Verdict> before_exit;
  bool any_began = false;
  bool died_in_first = false;  // it ended abnormally in the only case that had begun
  bool ended_cleanly = false;  // its checks at exit ran, and its status shows that they found nothing
  Interference interference = Interference::none;
  CaseId server_case;
  Duration length{};  // of the process
};

// A process that ended badly leaves a case failed or unresolved, unless the policy expects that.
Judgement judge(ProcessFacts facts, const Policy& policy);

// For a process that should have listed a program's cases, and did not.
Attempt judge_broken_listing(ProcessFacts facts, const Policy& policy);

}  // namespace cordon
