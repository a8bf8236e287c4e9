// A case that went wrong in a shared process runs once more, alone, to see whether an earlier case was to blame.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "model/job.hpp"
#include "model/options.hpp"
#include "results/result_store.hpp"

namespace cordon {

class PollutionChecks {
 public:
  PollutionChecks(std::span<const Entry> entries, const RunOptions& options, ResultStore& store)
      : entries_(entries), options_(options), store_(store) {}

  // For a job whose verdicts stand, before its cases are announced.
  void consider(const Job& job, bool may_repeat);
  std::optional<Job> next();
  // Returns a notice for the run if the case has passed. Its verdict stands either way.
  std::optional<std::string> take(const Job& check, Attempt alone);

 private:
  [[nodiscard]] std::string advice_for(std::size_t entry, std::uint32_t index) const;

  std::span<const Entry> entries_;
  const RunOptions& options_;
  ResultStore& store_;
  std::deque<Job> due_;
  std::size_t planned_ = 0;
};

}  // namespace cordon
