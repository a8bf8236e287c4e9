#include "model/result.hpp"

#include <algorithm>
#include <numeric>

namespace cordon {

std::string_view name_of(Status status) {
  switch (status) {
    case Status::passed: return "passed";
    case Status::failed: return "failed";
    case Status::unresolved: return "unresolved";
    case Status::blocked: return "blocked";
    case Status::skipped: return "skipped";
    case Status::filtered: return "filtered";
    case Status::not_run: return "not-run";
  }
  return {};
}

std::string_view name_of(Variable::Kind kind) {
  return kind == Variable::Kind::argument ? "argument" : kind == Variable::Kind::local ? "local" : "";
}

std::string_view name_of(SuiteStatus status) {
  switch (status) {
    case SuiteStatus::passed: return "passed";
    case SuiteStatus::failed: return "failed";
    case SuiteStatus::error: return "error";
    case SuiteStatus::skipped: return "skipped";
    case SuiteStatus::filtered: return "filtered";
    case SuiteStatus::not_run: return "not-run";
  }
  return {};
}

std::string_view name_of(Cause cause) {
  switch (cause) {
    case Cause::none: return {};
    case Cause::assertion: return "assertion";
    case Cause::exception: return "exception";
    case Cause::exit_code: return "exit-code";
    case Cause::pattern: return "pattern";
    case Cause::sanitizer: return "sanitizer";
    case Cause::test_points: return "test-points";
    case Cause::unexpected_pass: return "unexpected-pass";
    case Cause::crash: return "crash";
    case Cause::timeout: return "timeout";
    case Cause::no_done: return "no-done";
    case Cause::spawn: return "spawn";
    case Cause::listing: return "listing";
    case Cause::protocol: return "protocol";
    case Cause::executor_lost: return "executor-lost";
    case Cause::order_dependent: return "order-dependent";
    case Cause::fixture: return "fixture";
    case Cause::cancelled: return "cancelled";
    case Cause::limit: return "limit";
    case Cause::no_cases: return "no-cases";
    case Cause::requirement: return "requires";
  }
  return {};
}

std::string_view name_of(Stage stage) {
  switch (stage) {
    case Stage::unknown: return {};
    case Stage::setup: return "setup";
    case Stage::test: return "test";
    case Stage::teardown: return "teardown";
  }
  return {};
}

std::string_view name_of(Route route) {
  switch (route) {
    case Route::none: return {};
    case Route::exec: return "exec";
    case Route::fork_before_main: return "fork-before-main";
    case Route::fork_at_case: return "fork-at-case";
  }
  return {};
}

std::string_view name_of(Check check) {
  switch (check) {
    case Check::none: return {};
    case Check::bare: return "bare";
    case Check::aided: return "aided";
    case Check::fewer_aids: return "fewer-aids";
    case Check::alone: return "alone";
    case Check::set_aside: return "set-aside";
  }
  return {};
}

std::string_view name_of(Aid aid) {
  switch (aid) {
    case Aid::fork_at_case: return "fork-at-case";
    case Aid::fork: return "fork";
    case Aid::child_tracer: return "child-tracer";
    case Aid::tracer: return "tracer";
    case Aid::preload: return "preload";
    case Aid::recording: return "recording";
  }
  return {};
}

std::string_view name_of(StageResult::Response response) {
  switch (response) {
    case StageResult::Response::passed: return "passed";
    case StageResult::Response::failed: return "failed";
    case StageResult::Response::skipped: return "skipped";
    case StageResult::Response::exception: return "exception";
    case StageResult::Response::cut_short: return "cut-short";
  }
  return {};
}

std::string_view name_of(Bucket::State state) {
  switch (state) {
    case Bucket::State::is_new: return "new";
    case Bucket::State::known: return "known";
    case Bucket::State::gone: return "gone";
  }
  return {};
}

const Bucket* find_bucket(std::span<const Bucket> buckets, std::string_view id) {
  const auto found = std::find_if(buckets.begin(), buckets.end(), [&](const Bucket& one) { return one.id == id; });
  return found == buckets.end() ? nullptr : &*found;
}

bool is_bad(Status status) {
  return status != Status::passed && status != Status::skipped && status != Status::filtered;
}

void Verdict::add_line(std::string_view line, Fault described) {
  if (line.empty()) return;
  if (message.empty()) fault = std::move(described);
  message.append(message.empty() ? "" : "\n").append(line);
  was_not_run = false;
}

Verdict Verdict::restated(Cause new_cause, Stage new_stage, std::string_view prefix) const {
  return {Status::unresolved, new_cause, new_stage, std::string(prefix) + message, fault};
}

const Attempt* CaseResult::attempt_in(std::string_view bucket) const {
  const auto found = std::ranges::find_if(attempts, [&](const Attempt& one) { return one.bucket == bucket; });
  return found != attempts.end() ? &*found : nullptr;
}

std::size_t Counts::total() const { return std::accumulate(counts_.begin(), counts_.end(), std::size_t{0}); }

SuiteStatus suite_status(const Counts& cases) {
  if (cases[Status::unresolved] > 0) return SuiteStatus::error;
  if (cases[Status::failed] > 0) return SuiteStatus::failed;
  if (cases[Status::blocked] > 0) return SuiteStatus::error;
  if (cases[Status::skipped] == cases.total()) return SuiteStatus::skipped;
  if (cases[Status::filtered] == cases.total()) return SuiteStatus::filtered;
  // A listing has disabled cases as skipped.
  if (cases[Status::not_run] + cases[Status::skipped] == cases.total()) return SuiteStatus::not_run;
  return SuiteStatus::passed;
}

Counts SuiteResult::counts() const {
  Counts counts;
  for (const CaseResult& result : cases) counts.add(result.status());
  return counts;
}

Counts RunResult::counts() const {
  Counts counts;
  for (const SuiteResult& suite : suites) {
    for (const CaseResult& result : suite.cases) counts.add(result.status());
  }
  return counts;
}

int exit_status(const RunResult& run) {
  if (run.signal != 0) return 128 + run.signal;
  bool selected = run.unchanged > 0U;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      if (run.is_listing ? result.status() == Status::unresolved : result.fails_run()) return 1;
      selected |= result.is_selected();
    }
  }
  if (run.broken) return 1;
  return selected || run.may_be_empty ? 0 : 3;
}

}  // namespace cordon
