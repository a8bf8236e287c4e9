// What a run knows of one entry and its cases.
#pragma once

#include <map>
#include <vector>

#include "model/policy.hpp"
#include "model/result.hpp"
#include "verdict/retry_policy.hpp"

namespace cordon {

struct CaseRecord {
  CaseId id;
  CaseResult result;
  const Policy* policy = nullptr;
  AttemptTally tally;
  Availability availability = Availability::runnable;
  bool concluded = false;
  bool hidden = false;  // of a self-listing program: the file's own case, or one that the filter leaves out
  std::vector<CaseResult> reported;  // the cases that it ran by itself

  // Whether it may fail, and the run still pass.
  [[nodiscard]] bool is_tolerated() const { return policy->quarantine || policy->expects_failure; }
};

// One entry's part.
struct EntryResults {
  bool listed = false;
  bool started = false;
  bool went_wrong = false;
  bool was_cut_short = false;  // in some attempt, by the run's end or the loss of an executor
  bool has_provisional = false;
  bool is_marked_whole = false;
  bool is_marked_with_size = false;
  bool is_partial = false;  // some of its cases are left to another run
  std::size_t concluded = 0;
  Recognised recognised;
  std::vector<CaseRecord> cases;       // the selected ones
  std::vector<CaseResult> unselected;  // kept only when none is selected
  std::size_t filtered_out = 0;
  std::size_t runnable = 0;                      // selected and not disabled
  bool whole_program = true;                     // no case that the program runs by itself has been left out
  std::map<std::vector<bool>, Policy> policies;  // by which overrides apply

  [[nodiscard]] bool is_self_listing() const { return recognised.result == Recognised::Result::self_listing; }
};

}  // namespace cordon
