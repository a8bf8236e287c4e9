#include "run/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cordon {
namespace {

void add_line(std::string& message, std::string_view line) {
  if (!message.empty() && !line.empty()) message += '\n';
  message += line;
}

std::string crash_text(const ProcessEnded& end, const CaseFacts& facts) {
  constexpr std::string_view terminate_words = "terminate called ";
  const std::size_t place = facts.err.rfind(terminate_words);
  if (!end.detail.starts_with("SIGABRT") || place == std::string::npos) return end.detail;
  constexpr std::size_t longest_reason = 2000;
  std::string reason = facts.err.substr(place, longest_reason);
  reason.erase(reason.find_last_not_of('\n') + 1);
  return end.detail + " from std::terminate\n" + reason;
}

// Why the process allows no verdict on the case that it was in, if it does not.
std::optional<Verdict> abnormal_end(const ProcessEnded& end, const CaseFacts& facts, const Policy& policy) {
  const auto unresolved = [&](Cause cause, std::string message) {
    return Verdict{Status::unresolved, cause, end.stage, std::move(message)};
  };
  const bool early = end.progress == Progress::before_done;
  const std::string seconds = fmt::format("{:g} s", std::chrono::duration<double>(policy.timeout).count());
  if (early && end.exit_entered && end.ending != Ending::exited && end.ending != Ending::cancelled) {
    return unresolved(Cause::no_done, fmt::format("exit was called before the tests were done, and then came {}",
                                                  end.ending == Ending::crashed ? end.detail : "a hang"));
  }
  if (end.sanitizer == SanitizerStop::while_running) {
    return unresolved(Cause::sanitizer, "a sanitizer stopped the process; its report is in the output");
  }
  switch (end.ending) {
    case Ending::crashed: return unresolved(Cause::crash, crash_text(end, facts));
    case Ending::timed_out: return unresolved(Cause::timeout, "still running after " + seconds);
    case Ending::cancelled: return unresolved(Cause::cancelled, "the run was cancelled while it ran");
    case Ending::not_spawned: return unresolved(Cause::spawn, end.detail);
    case Ending::executor_lost: return unresolved(Cause::executor_lost, end.detail);
    case Ending::garbled:
      return unresolved(Cause::protocol, end.detail.empty() ? "it overwrote cordon's shared memory" : end.detail);
    case Ending::exited: break;
  }
  if (!early) return std::nullopt;
  return unresolved(Cause::no_done, fmt::format("exited with status {} before the tests were done", end.exit_status));
}

// The case that an abnormal end is laid to.
std::size_t blamed_case(const ProcessFacts& facts) {
  if (facts.latest) {
    const bool after_it = facts.end.stage == Stage::teardown || facts.end.progress == Progress::done;
    if (!facts.cases[*facts.latest].outcome || after_it) return *facts.latest;
  }
  // Between two cases, it is the next one's set-up.
  const auto next = std::find_if(facts.cases.begin(), facts.cases.end(),
                                 [](const CaseFacts& candidate) { return !candidate.outcome; });
  if (next != facts.cases.end()) return static_cast<std::size_t>(next - facts.cases.begin());
  return facts.latest.value_or(facts.cases.size() - 1);
}

Cause cause_of(Failure::Kind kind) {
  switch (kind) {
    case Failure::Kind::assertion: return Cause::assertion;
    case Failure::Kind::exception: return Cause::exception;
    case Failure::Kind::unexpected_pass: return Cause::unexpected_pass;
    case Failure::Kind::protocol: return Cause::protocol;
    case Failure::Kind::pattern: return Cause::pattern;
  }
  return Cause::none;
}

// A failed set-up outweighs a failed test, which outweighs a failed teardown.
Verdict verdict_on_failures(const std::vector<Failure>& failures, Outcome outcome) {
  const auto weight = [](const Failure& failure) {
    if (failure.kind == Failure::Kind::protocol) return 3;
    return failure.stage == Stage::setup ? 2 : failure.stage == Stage::teardown ? 0 : 1;
  };
  const auto heaviest =
      std::max_element(failures.begin(), failures.end(),
                       [&](const Failure& left, const Failure& right) { return weight(left) < weight(right); });
  if (heaviest != failures.end()) {
    return {weight(*heaviest) == 1 ? Status::failed : Status::unresolved, cause_of(heaviest->kind), heaviest->stage};
  }
  if (outcome == Outcome::failed) return {Status::failed, Cause::assertion};
  return {outcome == Outcome::skipped ? Status::skipped : Status::passed};
}

Verdict verdict_on_exit(const ProcessEnded& end) {
  if (end.sanitizer == SanitizerStop::at_exit) {
    return {Status::failed, Cause::sanitizer, Stage::unknown, "a sanitizer reported at exit; see the output"};
  }
  if (end.clean_status) return {Status::passed};
  return {Status::failed, Cause::exit_code, Stage::unknown,
          fmt::format("exited with status {}{}", end.exit_status,
                      end.progress == Progress::done ? ", though its report shows no failure" : "")};
}

Verdict verdict_without_report(const ProcessEnded& end, const CaseFacts& facts, const Expectation& expectation) {
  if (!facts.failures.empty()) return verdict_on_failures(facts.failures, Outcome::failed);
  Verdict verdict = verdict_on_exit(end);
  if (verdict.cause == Cause::sanitizer) return verdict;
  if (end.exit_status == expectation.skip_status)
    return {Status::skipped, Cause::none, Stage::unknown, verdict.message};
  if (end.exit_status == expectation.unresolved_status) verdict.status = Status::unresolved;
  return verdict;
}

std::optional<Verdict> verdict_on_case(const ProcessFacts& all, const CaseFacts& facts, const Policy& policy,
                                       const std::optional<Verdict>& abnormal) {
  if (all.end.progress == Progress::no_report && !abnormal) {
    return verdict_without_report(all.end, facts, policy.expectation);
  }
  if (facts.outcome == Outcome::unconfirmed && abnormal) return std::nullopt;
  if (facts.outcome && facts.outcome != Outcome::unconfirmed) {
    Verdict verdict = verdict_on_failures(facts.failures, *facts.outcome);
    if (verdict.status == Status::skipped) verdict.message = facts.skip_reason;
    return verdict;
  }
  if (abnormal && !facts.started) {
    return Verdict{Status::blocked, abnormal->cause, Stage::unknown, "its process ended before reaching it"};
  }
  if (Verdict verdict = verdict_on_failures(facts.failures, Outcome::failed); verdict.stage == Stage::setup) {
    return verdict;
  }
  return Verdict{Status::unresolved, Cause::protocol, Stage::unknown,
                 facts.started ? "the program's report does not show that this case ended"
                               : "the program finished without running this case"};
}

Attempt attempt_of(Verdict verdict, CaseFacts& facts, const Launch& launch) {
  for (const Failure& failure : facts.failures) add_line(verdict.message, failure.text);
  const bool ran = verdict.status != Status::blocked;
  return {.verdict = std::move(verdict),
          .duration = facts.duration,
          .out = std::move(facts.out),
          .err = std::move(facts.err),
          .launch = ran ? launch : Launch{}};
}

}  // namespace

std::vector<std::optional<Attempt>> judge(ProcessFacts facts, const Policy& policy) {
  ProcessEnded& end = facts.end;
  const std::size_t blamed = blamed_case(facts);
  const std::optional<Verdict> abnormal = abnormal_end(end, facts.cases[blamed], policy);

  std::vector<std::optional<Verdict>> verdicts;
  verdicts.reserve(facts.cases.size());
  for (const CaseFacts& one : facts.cases) verdicts.push_back(verdict_on_case(facts, one, policy, abnormal));

  // The process as a whole speaks through one case.
  const bool any_bad = std::any_of(verdicts.begin(), verdicts.end(),
                                   [](const auto& verdict) { return verdict && is_bad(verdict->status); });
  if (abnormal) {
    verdicts[blamed] = abnormal;
  } else if (Verdict on_exit = verdict_on_exit(end); end.progress == Progress::done && is_bad(on_exit.status)) {
    if (!any_bad || (on_exit.cause == Cause::sanitizer && !is_bad(verdicts[blamed]->status)))
      verdicts[blamed] = on_exit;
  }

  std::vector<std::optional<Attempt>> attempts(facts.cases.size());
  Duration accounted{};
  for (std::size_t index = 0; index < attempts.size(); ++index) {
    accounted += facts.cases[index].duration;
    if (verdicts[index]) attempts[index] = attempt_of(std::move(*verdicts[index]), facts.cases[index], end.launch);
  }
  Attempt& speaker = *attempts[blamed];
  if (attempts.size() == 1 || abnormal) speaker.duration += std::max(end.duration - accounted, Duration::zero());
  speaker.leaked = std::move(end.leaked);
  if (abnormal) {
    speaker.stacks = std::move(end.stacks);
    speaker.why_no_stack = std::move(end.why_no_stack);
  }
  return attempts;
}

Attempt judge_broken_listing(ProcessFacts facts, const Policy& policy) {
  Attempt attempt = *judge(std::move(facts), policy).front();
  Verdict& verdict = attempt.verdict;
  if (verdict.cause == Cause::cancelled || verdict.cause == Cause::spawn || verdict.cause == Cause::executor_lost) {
    return attempt;
  }
  verdict = {Status::unresolved, Cause::listing, Stage::unknown, "could not list its cases: " + verdict.message};
  return attempt;
}

}  // namespace cordon
