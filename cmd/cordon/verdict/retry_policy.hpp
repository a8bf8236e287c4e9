// Retries and repeats: whether a job runs again, and which attempt gives a case its verdict. No I/O.
#pragma once

#include <cstdint>
#include <optional>

#include "model/policy.hpp"
#include "model/result.hpp"

namespace cordon {

// Whether another attempt could make up for this verdict.
bool is_worth_retrying(const Verdict& verdict, const Policy& policy);

// A round is one repeat, with its retries. It passes if its last attempt does; otherwise its worst attempt counts.
// The worst round gives the verdict.
class AttemptTally {
 public:
  // Keeps `result` ready to be reported as it stands.
  void add(Attempt attempt, CaseResult& result);
  void end_round(const CaseResult& result);

 private:
  std::optional<std::uint32_t> worst_in_round_;
  std::optional<std::uint32_t> worst_of_rounds_;
  bool passed_on_retry_ = false;
};

}  // namespace cordon
