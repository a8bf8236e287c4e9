// One request to an executor, as the controller keeps it.
#pragma once

#include <cstdint>
#include <vector>

#include "model/policy.hpp"
#include "model/result.hpp"

namespace cordon {

struct CaseIndex {
  std::size_t entry = 0;
  std::uint32_t index = 0;
};

// What the earlier processes of a whole program have used up, when it goes on after a crash or a hang.
struct Restarts {
  std::uint32_t count = 0;
  std::uint32_t fruitless = 0;  // the latest ones in a row, in which no case began
  Duration time{};              // of those that count, which the first process never does
};

struct Job {
  enum class Purpose : std::uint8_t {
    list,
    run,
    confirm,  // runs a case alone that went wrong in a batch
    bisect,   // runs part of a batch, to find the case behind a fault at the batch's exit
    check,    // runs cases again that went wrong, for a second opinion
  };

  Purpose purpose = Purpose::list;
  std::size_t entry = 0;
  const Policy* policy = nullptr;
  std::vector<std::uint32_t> cases;  // indexes of the entry's cases, which share one process
  // A job runs `repeat` rounds. A round is an attempt and its retries.
  std::uint32_t rounds_done = 0;
  std::uint32_t retries_done = 0;
  std::uint32_t probe = 0;  // tells apart the jobs that bisect
  // Cases that share this one's suite set-up, and so follow it on its slot. The next one is at the back.
  std::vector<std::uint32_t> following;
  bool shares_setup = false;
  bool failed_lately = false;        // so it goes before the other jobs of any entry
  std::uint64_t memory = 0;          // the highest peak that the history has for its cases
  std::vector<std::size_t> lost_on;  // the nodes that were lost while they ran it
  Aids withheld;
  Check check = Check::none;
  Duration timeout{};  // in place of the policy's, unless it is zero
  CaseId server_case;  // see Run
  Restarts restarts;
  std::vector<CaseIndex> beside;  // the cases that ran at the same time, once it has run

  // A further job of the same entry, in the same round.
  [[nodiscard]] Job with_cases(std::vector<std::uint32_t> others, Purpose why = Purpose::run) const {
    Job next{why, entry, policy, std::move(others), rounds_done, retries_done};
    next.memory = memory;
    next.restarts = restarts;
    return next;
  }
  // Such a job bypasses the scheduler, and starts when all others have ended.
  [[nodiscard]] bool runs_alone() const { return check == Check::alone; }
};

}  // namespace cordon
