// Retries and repeats: whether a case runs again, and which attempt speaks for it. No I/O.
#pragma once

#include <cstdint>
#include <optional>

#include "run/result.hpp"
#include "suite/entry.hpp"

namespace cordon {

// A case runs `repeat` rounds. A round is an attempt and its retries.
class AttemptTally {
 public:
  // Keeps `result` ready to be reported as it stands. Returns whether another attempt is due.
  bool add(Attempt attempt, const Policy& policy, CaseResult& result);
  // Whether a round has ended badly, so that no further attempt can save the case.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  std::uint32_t rounds_ = 0;
  std::uint32_t retries_ = 0;
  std::optional<std::uint32_t> worst_in_round_;
  std::optional<std::uint32_t> worst_of_rounds_;
  bool has_failed_ = false;
  bool passed_on_retry_ = false;
};

}  // namespace cordon
