// Gives the store the results that a resumed run starts with. In any other run, it does nothing.
#pragma once

#include <span>

#include "model/options.hpp"
#include "results/result_store.hpp"

namespace cordon {

class Resumer {
 public:
  Resumer(std::span<const Entry> entries, const RunOptions& options, ResultStore& store);

  // Whether a result that stands will fail the run.
  [[nodiscard]] bool has_failure() const { return has_failure_; }
  // Whether the entry's fixture is set up again, so that its cleanup is due even after --fail-fast.
  [[nodiscard]] bool starts_over(std::size_t entry) const { return state_ && state_->entries[entry].starts_over; }
  // Whether the entry's one result is that it could not be started or listed.
  [[nodiscard]] bool never_came_to_run(std::size_t entry) const;

  // Concludes the listed cases that have a result. Throws UsageError when the listing is shorter than it was.
  void restore_listed(std::size_t entry);
  // Replaces the entry's cases by the recorded ones, if it has run in full. Returns whether it has.
  bool restore_whole(std::size_t entry);
  // Adds the results that are left, so that none is lost because no listing names it.
  void restore_rest(std::size_t entry);

 private:
  std::span<const Entry> entries_;
  ResumeState* state_;  // may be null
  Shard* shard_;        // likewise
  ResultStore& store_;
  bool has_failure_ = false;
};

}  // namespace cordon
