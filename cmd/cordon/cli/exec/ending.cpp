#include "cli/exec/ending.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

// As Meson and Automake read them.
constexpr int skip_status = 77;
constexpr int hard_error_status = 99;

// ctest has no status for a hard error. WILL_FAIL and PASS_REGULAR_EXPRESSION can excuse anything but a signal.
void die_if_under_ctest(int signal) {
  if (read_file(fmt::format("/proc/{}/comm", getppid())) != "ctest\n") return;
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);  // a core file of cordon would mislead
  std::signal(signal, SIG_DFL);
  raise(signal);
  std::abort();
}

bool is_hard_error(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  return (verdict.status == Status::unresolved && verdict.cause != Cause::exit_code) || verdict.has_sanitizer_report;
}

// The program's own status, if it skipped all its cases. The runner may know that status.
int status_without_failure(const RunResult& run) {
  if (run.suites.empty() || run.suites.front().is_partial || run.counts()[Status::passed] > 0) return 0;
  int status = 0;
  for (const CaseResult& one : run.suites.front().cases)
    status = std::max<int>(status, one.attempt().process.exit_status);
  return status;
}

bool has_flaky_failure(const RunResult& run) {
  return std::ranges::any_of(run.suites, [](const SuiteResult& suite) {
    return std::ranges::any_of(suite.cases, &CaseResult::fails_as_flaky);
  });
}

}  // namespace

int end_with_hard_error() {
  die_if_under_ctest(SIGABRT);
  return hard_error_status;
}

int end_as(const RunResult& run) {
  const int status = exit_status(run);
  if (status == 0) return status_without_failure(run);
  if (status != 1) return status;

  const Attempt* worst = nullptr;
  const auto rank = [](const Attempt& attempt) {
    return std::pair(is_hard_error(attempt), attempt.process.signal != 0);
  };
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& one : suite.cases) {
      const bool went_wrong = one.status() == Status::failed || one.status() == Status::unresolved;
      if (went_wrong && (worst == nullptr || rank(one.attempt()) > rank(*worst))) worst = &one.attempt();
    }
  }
  if (worst == nullptr && !run.broken && has_flaky_failure(run)) return 1;
  if (worst == nullptr || run.broken) return end_with_hard_error();

  const ProcessOutline& process = worst->process;
  if (process.signal != 0) die_if_under_ctest(process.signal);
  const bool is_plain = run.suites.front().framework == plain_framework;
  // That is how assert() fails, so it may be the expected failure.
  if (is_plain && worst->verdict.cause == Cause::crash && process.signal == SIGABRT) return 128 + SIGABRT;
  if (is_hard_error(*worst)) return end_with_hard_error();
  // A framework's status may be the number of its failures.
  const bool has_other_meaning =
      process.exit_status == 0 || process.exit_status == skip_status || process.exit_status == hard_error_status;
  return has_other_meaning && worst->verdict.status == Status::failed ? 1 : process.exit_status;
}

}  // namespace cordon
