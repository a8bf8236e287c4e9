// Sending jobs to a slot before it is free hides the round trip between them. This decides which, and how many. No I/O.
#pragma once

#include "model/entry.hpp"
#include "model/job.hpp"

namespace cordon {

// Whether the job can hand its grant to the next one on its slot, and take one over.
bool may_share_grant(const Job& job, const Entry& entry, std::size_t slots);

class PipelineDepth {
 public:
  void note_job_length(Duration length);
  // The requests that a slot needs in flight, so that its executor does not wait for the network.
  [[nodiscard]] std::size_t for_round_trip(Duration round_trip) const;

 private:
  Duration usual_{};  // a moving average of the jobs' lengths
};

// A slot's quick jobs in a row, of one entry. On this machine, only their round trips are worth hiding.
class QuickStreak {
 public:
  void note(std::size_t entry, Duration length);
  [[nodiscard]] bool is_long_for(std::size_t entry) const;

 private:
  std::size_t entry_ = 0;
  std::size_t jobs_ = 0;
};

}  // namespace cordon
