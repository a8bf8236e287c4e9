#include "verdict/expectations.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace cordon {
namespace {

using Kind = OutputPattern::Kind;
using VerdictSpan = std::span<std::optional<Verdict>>;

bool is_plain_failure(const Verdict& verdict) {
  return verdict.status == Status::failed && verdict.cause != Cause::sanitizer && !verdict.has_sanitizer_report;
}

const OutputPattern* first_match(Kind kind, const ProcessEnded& end, const Expectation& expectation) {
  for (const std::uint32_t index : end.matched) {
    if (index < expectation.patterns.size() && expectation.patterns[index].kind == kind) {
      return &expectation.patterns[index];
    }
  }
  return nullptr;
}

// The failure that the runner would see, if any, before it applies `will_fail`.
std::optional<Verdict> failure_for_runner(const ProcessFacts& facts, const Expectation& expectation) {
  const ProcessEnded& end = facts.end;
  const auto failed = [](Cause cause, std::string message) {
    return Verdict{Status::failed, cause, Stage::unknown, std::move(message)};
  };
  if (const OutputPattern* const pattern = first_match(Kind::fail, end, expectation)) {
    return failed(Cause::pattern, "its output matches FAIL_REGULAR_EXPRESSION " + pattern->written);
  }
  std::string wanted;
  for (const OutputPattern& pattern : expectation.patterns) {
    if (pattern.kind == Kind::pass) wanted += (wanted.empty() ? " " : ";") + pattern.written;
  }
  if (!wanted.empty() && !facts.is_rest) {
    if (first_match(Kind::pass, end, expectation) != nullptr) return std::nullopt;
    return failed(Cause::pattern, "its output does not match PASS_REGULAR_EXPRESSION" + wanted);
  }
  if (facts.is_part ? end.clean_status : end.exit_status == expectation.success_status) return std::nullopt;
  const Fault exit = Fault::of_exit(end.exit_status);
  const std::string other = expectation.success_status == 0 ? "" : fmt::format(", not {}", expectation.success_status);
  return Verdict{Status::failed, Cause::exit_code, Stage::unknown, describe(exit) + other, exit};
}

void say_that_runner_differs(const RunnerTerms& runner, VerdictSpan verdicts) {
  for (std::optional<Verdict>& verdict : verdicts) {
    if (!verdict || !is_bad(verdict->status) || verdict->status == Status::blocked) continue;
    verdict->add_line(
        fmt::format("{} would not fail this: it looks only at the exit status and the output", runner.name));
  }
}

Verdict unexpected_success(const RunnerTerms& runner) {
  return {Status::failed, Cause::unexpected_pass, Stage::unknown,
          fmt::format("it succeeded, but {} is set", runner.will_fail)};
}

void expect_reported_failure(const ProcessFacts& facts, const RunnerTerms& runner, Verdict& blamed,
                             VerdictSpan verdicts) {
  bool any_ran = false;
  bool any_bad = false;
  for (std::optional<Verdict>& verdict : verdicts) {
    // A self-listing program's placeholder is not one of its cases.
    if (!verdict || (facts.self_listing && verdicts.size() > 1 && &verdict == verdicts.data())) continue;
    any_ran |= verdict->status != Status::skipped;
    any_bad |= is_bad(verdict->status);
    if (is_plain_failure(*verdict) && verdict->cause != Cause::exit_code) apply_expected_failure(*verdict);
  }
  if (any_ran && !any_bad && !facts.is_rest) blamed = unexpected_success(runner);
}

// A program with cases is not excused, as the abort has cut them short.
void expect_abort(const ProcessEnded& end, const RunnerTerms& runner, Verdict& blamed) {
  if (end.was_aborted() && end.progress == Progress::no_report && blamed.cause == Cause::crash &&
      !blamed.has_sanitizer_report) {
    blamed = {Status::passed, Cause::none, Stage::unknown, "it aborted, and is expected to fail"};
  } else {
    blamed.add_line(fmt::format("{} is set, but cordon does not take a crash for that failure", runner.will_fail));
  }
}

}  // namespace

void apply_runner_rules(const ProcessFacts& facts, const Expectation& expectation, std::size_t blamed_case,
                        VerdictSpan verdicts) {
  const ProcessEnded& end = facts.end;
  const RunnerTerms& runner = *expectation.runner;
  Verdict& blamed = *verdicts[blamed_case];
  if (end.ending == Ending::crashed && expectation.will_fail && expectation.may_fail_by_abort)
    expect_abort(end, runner, blamed);
  if (end.ending != Ending::exited) return;
  if (expectation.reads_report) {
    if (end.progress == Progress::no_report && end.exit_status == 0 && blamed.cause == Cause::protocol &&
        !blamed.has_sanitizer_report) {
      blamed = {Status::skipped, Cause::no_cases, Stage::unknown, "it reported no case"};
    }
    if (expectation.will_fail) expect_reported_failure(facts, runner, blamed, verdicts);
    return;
  }
  if (end.exit_status == expectation.unresolved_status) return;
  // From here on, the exit status means what the properties say.
  const Verdict on_exit = blamed;
  if (blamed.cause == Cause::exit_code) {
    blamed = {facts.cases[blamed_case].outcome == Outcome::skipped ? Status::skipped : Status::passed};
  }

  if (expectation.heeds_reported_skips && on_exit.status == Status::skipped) return;
  const OutputPattern* const skip_pattern = first_match(Kind::skip, end, expectation);
  if (end.exit_status == expectation.skip_status || skip_pattern != nullptr) {
    // A program skips itself by exiting with the skip status before any case has begun.
    const bool left_at_once = blamed.cause == Cause::no_done && !facts.latest && skip_pattern == nullptr;
    if (left_at_once || (verdicts.size() == 1 && blamed.status == Status::passed)) {
      const std::string reason = skip_pattern != nullptr
                                     ? "its output matches SKIP_REGULAR_EXPRESSION " + skip_pattern->written
                                     : fmt::format("exited with {} {}", runner.skip_status, end.exit_status);
      std::fill(verdicts.begin(), verdicts.end(), Verdict{Status::skipped, Cause::none, Stage::unknown, reason});
    }
    return say_that_runner_differs(runner, verdicts);
  }

  const std::optional<Verdict> failure = failure_for_runner(facts, expectation);
  if (failure.has_value() == expectation.will_fail) {
    for (std::optional<Verdict>& verdict : expectation.will_fail ? verdicts : VerdictSpan()) {
      if (verdict && is_plain_failure(*verdict)) apply_expected_failure(*verdict);
    }
    return say_that_runner_differs(runner, verdicts);
  }
  if (std::ranges::any_of(verdicts, [](const auto& one) { return one && is_bad(one->status); })) return;
  if (!failure) {
    if (facts.is_rest) return;
    blamed = unexpected_success(runner);
  } else {
    blamed = failure->cause == on_exit.cause ? on_exit : *failure;
  }
}

void heed_printed_tap(const ProcessFacts& facts, VerdictSpan verdicts) {
  if (facts.self_listing || std::ranges::any_of(verdicts, [](const auto& one) { return one && is_bad(one->status); }))
    return;
  static const RE2 directive(R"((?i)# *(?:skip|todo))", RE2::Latin1);
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    const std::string out = SpooledText::joined(facts.cases[index].out).read();
    for (const std::string_view line : lines_of(out)) {
      if (line.starts_with("Bail out!") ||
          (line.starts_with("not ok") && !RE2::PartialMatch(std::string(line), directive)))
        verdicts[index] = {Status::unresolved, Cause::protocol, Stage::unknown, fmt::format("its TAP says: {}", line)};
    }
  }
}

void apply_expected_failure(Verdict& verdict) {
  if (verdict.status == Status::passed) {
    verdict = {Status::failed, Cause::unexpected_pass, Stage::unknown, "it passed, but is expected to fail"};
  } else if (is_plain_failure(verdict)) {
    verdict = {Status::passed, Cause::none, Stage::unknown, "it failed, as expected"};
  }
}

}  // namespace cordon
