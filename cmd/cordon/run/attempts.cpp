#include "run/attempts.hpp"

namespace cordon {
namespace {

int severity(Status status) {
  switch (status) {
    case Status::unresolved: return 4;
    case Status::failed: return 3;
    case Status::blocked: return 2;
    case Status::passed: return 1;
    default: return 0;
  }
}

std::uint32_t worse(const CaseResult& result, std::optional<std::uint32_t> earlier, std::uint32_t later) {
  const auto weight = [&](std::uint32_t index) { return severity(result.attempts[index].verdict.status); };
  return earlier && weight(*earlier) >= weight(later) ? *earlier : later;
}

}  // namespace

bool AttemptTally::add(Attempt attempt, const Policy& policy, CaseResult& result) {
  const auto index = static_cast<std::uint32_t>(result.attempts.size());
  const Verdict& verdict = result.attempts.emplace_back(std::move(attempt)).verdict;
  const bool follows_failure = worst_in_round_ && result.attempts[*worst_in_round_].verdict.status != Status::blocked;
  // Only a pass makes up for a failure; a skip does not.
  const bool replaces = verdict.status == Status::passed || !follows_failure;
  passed_on_retry_ |= follows_failure && verdict.status == Status::passed;
  worst_in_round_ = replaces ? index : worse(result, worst_in_round_, index);

  const std::uint32_t deciding = worse(result, worst_of_rounds_, *worst_in_round_);
  result.deciding = deciding;
  result.flaky = passed_on_retry_ && result.status() == Status::passed;

  // A sanitizer's report is proof of a bug, however seldom it shows.
  const bool may_retry = is_bad(verdict.status) && verdict.cause != Cause::sanitizer && retries_ < policy.retries;
  if (may_retry) {
    ++retries_;
    return true;
  }
  has_failed_ = is_bad(result.status());
  worst_of_rounds_ = deciding;
  worst_in_round_.reset();
  retries_ = 0;
  return ++rounds_ < policy.repeat;
}

}  // namespace cordon
