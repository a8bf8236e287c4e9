#include "verdict/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verdict/diagnosis.hpp"
#include "verdict/expectations.hpp"
#include "verdict/locks.hpp"
#include "verdict/process_verdict.hpp"

namespace cordon {
namespace {

// Case 0 of a self-listing program is a placeholder for the program. It is unused if only the named cases have facts.
bool is_unused_file_case(const ProcessFacts& facts) {
  const CaseFacts& first = facts.cases.front();
  return facts.self_listing && facts.cases.size() > 1 && !first.started && !first.outcome && first.failures.empty();
}

// The case to blame if the process ended abnormally.
std::size_t case_to_blame(const ProcessFacts& facts) {
  if (facts.latest) {
    const bool after_it = facts.end.stage == Stage::teardown || facts.end.progress == Progress::done;
    if (!facts.cases[*facts.latest].outcome || after_it) return *facts.latest;
  }
  // An end between two cases is blamed on the next one's set-up, or on a self-listing program's placeholder.
  const auto next = std::ranges::find_if(facts.cases, [](const CaseFacts& candidate) { return !candidate.outcome; });
  const bool all_is_over = facts.end.progress == Progress::done && facts.end.ending == Ending::exited;
  if (all_is_over && is_unused_file_case(facts)) return facts.cases.size() - 1;
  if (next != facts.cases.end()) return static_cast<std::size_t>(next - facts.cases.begin());
  return facts.latest.value_or(facts.cases.size() - 1);
}

Cause cause_of(const Failure& failure) {
  // The framework's own timeout has ended the case.
  if (failure.fault.kind == Fault::Kind::hang) return Cause::timeout;
  switch (failure.kind) {
    case Failure::Kind::assertion: return Cause::assertion;
    case Failure::Kind::exception: return Cause::exception;
    case Failure::Kind::unexpected_pass: return Cause::unexpected_pass;
    case Failure::Kind::protocol: return Cause::protocol;
    case Failure::Kind::pattern: return Cause::pattern;
    case Failure::Kind::crash: return Cause::crash;
    case Failure::Kind::sanitizer: return Cause::sanitizer;
    case Failure::Kind::no_done: return Cause::no_done;
    case Failure::Kind::test_points: return Cause::test_points;
  }
  return Cause::none;
}

bool is_from_sanitizer(const Failure& failure) { return failure.kind == Failure::Kind::sanitizer; }

// A failed set-up outweighs a failed test, which outweighs a failed teardown.
Verdict verdict_on_failures(const std::vector<Failure>& failures, Outcome outcome) {
  const auto weight = [](const Failure& failure) {
    if (failure.kind == Failure::Kind::protocol || failure.kind == Failure::Kind::crash ||
        failure.kind == Failure::Kind::no_done)
      return 3;
    return failure.stage == Stage::setup ? 2 : failure.stage == Stage::teardown ? 0 : 1;
  };
  const auto rank = [&](const Failure& failure) { return std::pair(weight(failure), is_from_sanitizer(failure)); };
  const auto heaviest = std::ranges::max_element(failures, {}, rank);
  if (heaviest != failures.end()) {
    return {weight(*heaviest) == 1 ? Status::failed : Status::unresolved, cause_of(*heaviest), heaviest->stage};
  }
  if (outcome == Outcome::failed) return {Status::failed, Cause::assertion};
  return {outcome == Outcome::skipped ? Status::skipped : Status::passed};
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
  if (all.end.progress == Progress::no_report && !abnormal && !facts.outcome) {
    return verdict_without_report(all.end, facts, policy.expectation);
  }
  if (facts.outcome == Outcome::unconfirmed && abnormal) return std::nullopt;
  if (facts.outcome && facts.outcome != Outcome::unconfirmed) {
    Verdict verdict = verdict_on_failures(facts.failures, *facts.outcome);
    if (verdict.status == Status::skipped) verdict.message = facts.skip_reason;
    return verdict;
  }
  if (all.self_listing && &facts == all.cases.data() && !facts.failures.empty()) {
    return verdict_on_failures(facts.failures, Outcome::failed);
  }
  if ((abnormal || all.end.ending == Ending::dismissed) && !facts.started) {
    return Verdict{Status::blocked, abnormal ? abnormal->cause : Cause::no_done, Stage::unknown,
                   "its process ended before reaching it"};
  }
  if (Verdict verdict = verdict_on_failures(facts.failures, Outcome::failed);
      verdict.stage == Stage::setup || (verdict.cause == Cause::sanitizer && all.self_listing)) {
    return verdict;
  }
  return Verdict{.status = Status::unresolved,
                 .cause = Cause::protocol,
                 .message = facts.started ? "the program's report does not show that this case ended"
                                          : "the program finished without running this case",
                 .was_not_run = !facts.started};
}

using Verdicts = std::vector<std::optional<Verdict>>;

// A self-listing program cannot be rerun without its tolerated cases, to see whether they hide another fault. So their
// failures explain only the usual exit statuses for failures: 1, or the number of failures.
bool failures_explain_status(const ProcessFacts& facts, const Verdicts& verdicts) {
  int tolerated = 0;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (!verdicts[index] || !is_bad(verdicts[index]->status)) continue;
    if (!facts.self_listing || !facts.cases[index].is_tolerated) return true;
    ++tolerated;
  }
  return tolerated > 0 && (facts.end.exit_status == 1 || facts.end.exit_status == tolerated);
}

// Gives a fault of the process as a whole to the blamed case.
void apply_process_fault(const ProcessFacts& facts, const std::optional<Verdict>& abnormal, Verdicts& verdicts,
                         Judgement& judgement) {
  const ProcessEnded& end = facts.end;
  std::optional<Verdict>& blamed = verdicts[judgement.blamed];
  std::optional<Verdict> fault = abnormal;
  const Verdict on_exit = verdict_on_exit(end);
  if (!abnormal && end.progress == Progress::done) {
    judgement.ended_cleanly = !is_bad(on_exit.status);
    const bool is_explained =
        on_exit.cause == Cause::sanitizer ? is_bad(blamed->status) : failures_explain_status(facts, verdicts);
    if (!judgement.ended_cleanly && !is_explained) fault = on_exit;
  }
  if (!fault && end.sanitizer == SanitizerStop::at_exit && blamed->message != on_exit.message) {
    blamed->add_line(on_exit.message, *on_exit.fault);
  }
  if (!fault) return;
  if (end.progress == Progress::done && fault->cause != Cause::cancelled) judgement.before_exit = blamed;
  blamed = fault;
}

// A child may crash on purpose, so its crash is shown only where it may be the cause. It comes first where the cause
// is otherwise vague.
void explain_by_child(const Failure& crash, Attempt& attempt) {
  constexpr std::array vague{Cause::assertion, Cause::exit_code, Cause::no_done, Cause::protocol, Cause::pattern};
  const Verdict& verdict = attempt.verdict;
  const bool is_vague = std::ranges::count(vague, verdict.cause) > 0;
  const bool gave_up =
      verdict.cause == Cause::exception || (verdict.cause == Cause::crash && verdict.fault->signal == SIGABRT);
  if (!is_vague && verdict.cause != Cause::timeout && (!gave_up || attempt.stacks.empty())) return;
  attempt.verdict.add_line(verdict.cause == Cause::assertion ? "a child also crashed: " + crash.text : crash.text);
  std::vector<Stack>& stacks = attempt.stacks.edit();
  stacks.insert(is_vague ? stacks.begin() : stacks.end(), crash.stacks.begin(), crash.stacks.end());
  attempt.why_no_stack = {};
}

// A self-listing program may name a case only once it is over, so there a crash cannot be placed.
void explain_by_children(const ProcessFacts& facts, Judgement& judgement) {
  const std::vector<CaseFailed>& crashes = facts.end.child_crashes;
  for (const auto& [index, crash] :
       std::span(crashes).last(facts.self_listing && !crashes.empty() ? 1 : crashes.size())) {
    const std::size_t place = facts.self_listing ? judgement.blamed : index;
    if (place < judgement.attempts.size() && judgement.attempts[place])
      explain_by_child(crash, *judgement.attempts[place]);
  }
}

// After a failed set-up command, no test ran. A failed teardown command makes a pass unresolved, but not a failure.
void apply_stage(const ProcessEnded& stage, const Policy& policy, Judgement& judgement) {
  Verdict verdict = verdict_on_abnormal_end(stage, {}, policy).value_or(verdict_on_exit(stage));
  const bool is_setup = stage.stage == Stage::setup;
  const bool skips =
      is_setup && verdict.cause == Cause::exit_code && stage.exit_status == policy.expectation.skip_status;
  verdict = verdict.restated(skips ? Cause::none : verdict.cause, stage.stage,
                             fmt::format("its {} command: ", name_of(stage.stage)));
  if (skips) verdict.status = Status::skipped;
  verdict.is_from_command = true;
  for (std::optional<Attempt>& attempt : judgement.attempts) {
    if (!attempt) continue;
    if (!is_setup && is_bad(attempt->verdict.status)) {
      attempt->verdict.add_line(verdict.message);
      continue;
    }
    attempt->verdict = verdict;
    attempt->stacks = stage.stacks;
    if (is_setup) attempt->launch = stage.launch;
  }
  judgement.before_exit.reset();
}

// A case that shared its process has its own figures only if they were reported. Otherwise it gets the process's peak.
Usage usage_of(const CaseFacts& one, const ProcessFacts& facts) {
  if (&one == facts.cases.data() && (facts.cases.size() == 1 || facts.self_listing)) return facts.end.usage;
  return {one.usage.peak_memory != 0 ? one.usage.peak_memory : facts.end.usage.peak_memory, one.usage.cpu_time};
}

// For an expected end: the running case is judged by what it had reported, and the exit status is ignored.
void accept_dismissal(ProcessFacts& facts) {
  if (facts.end.progress == Progress::done) {
    facts.end.ending = Ending::exited;
  } else if (facts.latest && !facts.cases[*facts.latest].outcome) {
    facts.cases[*facts.latest].outcome = Outcome::passed;
  }
  // Where a framework has ended the process over a failure, any other runner would see that too.
  const bool ends_over_failure =
      facts.end.ending == Ending::dismissed && (facts.end.signal != 0 || facts.end.exit_status != 0) &&
      std::ranges::any_of(facts.cases, [](const CaseFacts& one) { return one.outcome == Outcome::failed; });
  facts.end.exit_status = ends_over_failure ? 1 : 0;
  facts.end.clean_status = !ends_over_failure;
  facts.end.detail.clear();
  facts.end.fault = {};
}

// Moves each case's evidence from the facts into its attempt. The blamed case also gets that of the process.
void make_attempts(ProcessFacts& facts, Verdicts verdicts, ProcessOutline outline, bool abnormal,
                   Judgement& judgement) {
  ProcessEnded& end = facts.end;
  Duration accounted{};
  judgement.attempts.resize(verdicts.size());
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    CaseFacts& one = facts.cases[index];
    accounted += one.duration;
    if (!verdicts[index]) continue;
    Verdict& verdict = *verdicts[index];
    std::vector<Stack> stacks;
    std::stable_partition(one.failures.begin(), one.failures.end(), is_from_sanitizer);
    for (Failure& failure : one.failures) {
      verdict.add_line(failure.text, fault_in(failure));
      if (stacks.empty()) stacks = std::move(failure.stacks);
    }
    const Launch launch = verdict.status == Status::blocked ? Launch{} : end.launch;
    judgement.attempts[index] = {std::move(verdict),
                                 one.duration,
                                 SpooledText::joined(one.out),
                                 SpooledText::joined(one.err),
                                 std::move(stacks),
                                 {},
                                 {},
                                 launch};
    judgement.attempts[index]->process = outline;
    judgement.attempts[index]->stages = std::move(one.stages);
    judgement.attempts[index]->reported = std::move(one.reported);
    judgement.attempts[index]->properties = std::move(one.properties);
    if (launch.route != Route::none) judgement.attempts[index]->usage = usage_of(one, facts);
  }
  Attempt& blamed = *judgement.attempts[judgement.blamed];
  if (verdicts.size() == 1 || abnormal) blamed.duration += std::max(end.duration - accounted, Duration::zero());
  blamed.leaked = std::move(end.leaked);
  if (abnormal || (end.sanitizer == SanitizerStop::at_exit && blamed.stacks.empty())) {
    // If the test aborts after reporting a crash, such as its child's, the stacks of that crash say more.
    const auto& failures = facts.cases[judgement.blamed].failures;
    const bool reported_crash = std::ranges::count(failures, Failure::Kind::crash, &Failure::kind) > 0;
    const bool aborts_over_crash = end.was_aborted() && !blamed.stacks.empty() && reported_crash;
    if (!aborts_over_crash) blamed.stacks = std::move(end.stacks);
    blamed.why_no_stack = end.why_no_stack;
  }
  explain_by_children(facts, judgement);
  for (std::optional<Attempt>& attempt : judgement.attempts) {
    if (attempt && attempt->verdict.cause == Cause::timeout) attempt->verdict.add_line(describe_locks(attempt->stacks));
  }
}

}  // namespace

Judgement judge(ProcessFacts facts, const Policy& policy) {
  ProcessEnded& end = facts.end;
  const ProcessOutline outline{end.aids, static_cast<std::uint8_t>(end.exit_status),
                               static_cast<std::uint8_t>(end.signal), end.progress == Progress::done,
                               end.main_returned};
  if (end.ending == Ending::dismissed) accept_dismissal(facts);
  if (policy.expectation.ignores_exit_status && end.ending == Ending::exited && end.progress == Progress::done) {
    end.exit_status = 0;
    end.clean_status = true;
  }
  const bool is_dismissed = end.ending == Ending::dismissed;
  Judgement judgement{.blamed = is_dismissed && facts.latest ? *facts.latest : case_to_blame(facts)};
  const std::optional<Verdict> abnormal =
      verdict_on_abnormal_end(end, SpooledText::joined(facts.cases[judgement.blamed].err).read(), policy);

  Verdicts verdicts;
  verdicts.reserve(facts.cases.size());
  for (const CaseFacts& one : facts.cases) {
    std::optional<Verdict>& verdict = verdicts.emplace_back(verdict_on_case(facts, one, policy, abnormal));
    if (verdict && verdict->status == Status::passed && one.skipped_itself) {
      verdict = {Status::skipped, Cause::none, Stage::unknown, one.skip_reason};
    }
  }
  if (is_dismissed) {
    std::optional<Verdict>& blamed = verdicts[judgement.blamed];
    // Not `blocked`, since running it again would end in the same way.
    if (!blamed || blamed->status == Status::blocked) {
      blamed = {Status::unresolved, Cause::no_done, Stage::unknown, "its process ended before reaching it"};
    }
    if (end.sanitizer == SanitizerStop::at_exit && !is_bad(blamed->status)) blamed = verdict_on_exit(end);
    end.ending = Ending::exited;
  }
  if (is_unused_file_case(facts) && judgement.blamed != 0) verdicts.front() = {Status::passed};
  if (is_unused_file_case(facts) && end.progress == Progress::done && facts.cases[judgement.blamed].is_tolerated) {
    judgement.blamed = 0;
  }
  apply_process_fault(facts, abnormal, verdicts, judgement);
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (!verdicts[index]) continue;
    verdicts[index]->has_sanitizer_report = std::ranges::any_of(facts.cases[index].failures, is_from_sanitizer) ||
                                            (index == judgement.blamed && end.sanitizer != SanitizerStop::none);
  }
  if (policy.expectation.is_read_as_tap) heed_printed_tap(facts, verdicts);
  if (policy.expectation.runner) apply_runner_rules(facts, policy.expectation, judgement.blamed, verdicts);

  const auto began = std::ranges::count(facts.cases, true, &CaseFacts::started);
  judgement.any_began = began > 0;
  judgement.interference = end.interference;
  judgement.server_case = std::move(end.server_case);
  judgement.length = end.duration;
  judgement.died_in_first = abnormal && began == 1 && facts.latest == judgement.blamed;
  make_attempts(facts, std::move(verdicts), outline, abnormal.has_value(), judgement);
  for (const ProcessEnded& stage : facts.failed_stages) apply_stage(stage, policy, judgement);
  return judgement;
}

Attempt judge_broken_listing(ProcessFacts facts, const Policy& policy) {
  Attempt attempt = *judge(std::move(facts), Policy{{.timeout = policy.timeout}}).attempts.front();
  Verdict& verdict = attempt.verdict;
  if (verdict.cause == Cause::cancelled || verdict.cause == Cause::spawn || verdict.cause == Cause::executor_lost ||
      verdict.cause == Cause::limit) {
    return attempt;
  }
  verdict = verdict.restated(Cause::listing, Stage::unknown, "could not list its cases: ");
  return attempt;
}

}  // namespace cordon
