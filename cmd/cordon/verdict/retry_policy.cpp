#include "verdict/retry_policy.hpp"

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

// These prove a bug, however seldom it shows, so no retry can make up for them.
bool is_final(const Verdict& verdict) {
  return verdict.has_sanitizer_report || verdict.cause == Cause::sanitizer || verdict.cause == Cause::order_dependent;
}

}  // namespace

bool is_worth_retrying(const Verdict& verdict, const Policy& policy) {
  if (!is_bad(verdict.status) || is_final(verdict) || verdict.cause == Cause::cancelled) return false;
  return !policy.retries_only_timeouts || verdict.cause == Cause::timeout;
}

void AttemptTally::add(Attempt attempt, CaseResult& result) {
  const auto index = static_cast<std::uint32_t>(result.attempts.size());
  const Status status = result.attempts.emplace_back(std::move(attempt)).verdict.status;
  const Verdict* const earlier = worst_in_round_ ? &result.attempts[*worst_in_round_].verdict : nullptr;
  const bool follows_failure = earlier != nullptr && severity(earlier->status) > severity(Status::blocked);
  // Only a pass makes up for a failure; a skip does not.
  const bool makes_up = follows_failure && status == Status::passed && !is_final(*earlier);
  passed_on_retry_ |= makes_up;
  worst_in_round_ = makes_up || !follows_failure ? index : worse(result, worst_in_round_, index);
  result.deciding = worse(result, worst_of_rounds_, *worst_in_round_);
  result.flaky = passed_on_retry_ && result.status() == Status::passed;
}

void AttemptTally::end_round(const CaseResult& result) {
  if (!worst_in_round_) return;
  worst_of_rounds_ = static_cast<std::uint32_t>(result.deciding);
  worst_in_round_.reset();
}

}  // namespace cordon
