#include "verdict/suspects.hpp"

#include <algorithm>
#include <csignal>

namespace cordon {
namespace {

bool is_among(Cause cause, std::initializer_list<Cause> causes) { return std::ranges::count(causes, cause) > 0; }

bool has_own_fault(const CaseResult& result) {
  return (result.status() == Status::failed || result.status() == Status::unresolved) && !result.quarantine;
}

// Whether a bare run would show the same fault, even with the same exit status.
bool shows_without_aids(const Verdict& verdict) { return is_among(verdict.cause, {Cause::timeout, Cause::pattern}); }

// Without the preload, a report may leave out a shared set-up or teardown.
bool shows_in_any_report(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  return attempt.process.has_whole_report && verdict.stage != Stage::setup && verdict.stage != Stage::teardown &&
         is_among(verdict.cause, {Cause::assertion, Cause::exception, Cause::unexpected_pass, Cause::protocol});
}

// `main` returned, but there is no report. It may have run the cases in a child, whose report the preload ignores.
bool lacks_only_report(const Attempt& attempt) {
  return attempt.verdict.cause == Cause::no_done && attempt.process.main_returned;
}

}  // namespace

bool may_be_due_to_aid(const CaseResult& result) {
  const Attempt& attempt = result.attempt();
  const Verdict& verdict = attempt.verdict;
  const bool has_passed = std::ranges::any_of(result.attempts, [](const Attempt& one) {
    return one.check == Check::none && one.verdict.status == Status::passed;
  });
  if (!has_own_fault(result) || has_passed || attempt.process.aids.empty() || verdict.has_sanitizer_report)
    return false;
  if (is_among(verdict.cause, {Cause::sanitizer, Cause::limit, Cause::spawn, Cause::listing, Cause::executor_lost,
                               Cause::order_dependent, Cause::cancelled})) {
    return false;
  }
  // It was killed from outside, or by cordon because its fault handler had deadlocked. A bare run would then hang.
  if (verdict.cause == Cause::crash && attempt.process.signal == SIGKILL) return false;
  const bool ended_badly = attempt.process.exit_status != 0 || attempt.process.signal != 0;
  return ended_badly || verdict.cause == Cause::unexpected_pass || shows_without_aids(verdict) ||
         shows_in_any_report(attempt) || lacks_only_report(attempt);
}

// Timeouts are left out, since the rerun could take the whole timeout again.
bool may_have_collided(const CaseResult& result) {
  return has_own_fault(result) &&
         is_among(result.attempt().verdict.cause,
                  {Cause::assertion, Cause::exception, Cause::pattern, Cause::exit_code, Cause::crash, Cause::no_done});
}

AidTrial::Result compare_with(const Attempt& first, const Attempt& further) {
  const Status status = further.verdict.status;
  if (status == Status::blocked) return AidTrial::Result::unclear;
  if (is_bad(status)) return AidTrial::Result::went_wrong;
  const bool ended_otherwise =
      first.process.exit_status != further.process.exit_status || first.process.signal != further.process.signal;
  const bool differs = ended_otherwise || shows_without_aids(first.verdict) ||
                       ((shows_in_any_report(first) || lacks_only_report(first)) && further.process.has_whole_report);
  return differs ? AidTrial::Result::passed : AidTrial::Result::unclear;
}

}  // namespace cordon
