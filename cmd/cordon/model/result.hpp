// Verdicts, and the results of cases, suites and whole runs.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/interned_text.hpp"
#include "base/spooled_text.hpp"
#include "base/thin.hpp"
#include "protocol/aids.hpp"
#include "protocol/facts.hpp"
#include "protocol/frameworks.hpp"

namespace cordon {

enum class Status : std::uint8_t { passed, failed, unresolved, blocked, skipped, filtered, not_run };
inline constexpr std::array all_statuses{Status::passed,  Status::failed,   Status::unresolved, Status::blocked,
                                         Status::skipped, Status::filtered, Status::not_run};

enum class SuiteStatus : std::uint8_t { passed, failed, error, skipped, filtered, not_run };

enum class Cause : std::uint8_t {
  none,
  assertion,
  exception,
  exit_code,
  pattern,
  sanitizer,
  test_points,
  unexpected_pass,
  crash,
  timeout,
  no_done,
  spawn,
  listing,
  protocol,
  executor_lost,
  order_dependent,
  fixture,
  cancelled,
  limit,
  no_cases,     // for the skipped placeholder case of a program that has no cases
  requirement,  // for a suite that an unmet `requires` has filtered
};

// Why an attempt does not count towards its case's verdict.
enum class Check : std::uint8_t {
  none,        // it counts
  bare,        // a second opinion without any aid
  aided,       // the same with the aids, to compare
  fewer_aids,  // to find the aid to blame
  alone,       // with no other case running
  set_aside,   // an aid interfered with it, and a later attempt replaces it
};

// The words that reports use, such as "not-run". Empty for `none` and for Stage::unknown.
std::string_view name_of(Status status);
std::string_view name_of(SuiteStatus status);
std::string_view name_of(Cause cause);
std::string_view name_of(Stage stage);
std::string_view name_of(Route route);
std::string_view name_of(Check check);
std::string_view name_of(Aid aid);
std::string_view name_of(StageResult::Response response);
std::string_view name_of(Variable::Kind kind);

// Whether the status makes a run exit with 1.
bool is_bad(Status status);

struct Verdict {
  Status status = Status::not_run;
  Cause cause = Cause::none;
  Stage stage = Stage::unknown;
  // How the process ended, if that decided ("SIGSEGV at address 0x0"); then each failure, with file and line.
  std::string message;
  Thin<Fault> fault;                  // what the message begins with, for the diagnosis; not stored
  bool has_sanitizer_report = false;  // whatever the cause
  bool is_from_command = false;       // it is about the set-up or the teardown command; not stored
  bool was_not_run = false;  // the program finished without running the case, and nothing else is known; not stored

  // `described` is the fault that the line describes, if any.
  void add_line(std::string_view line, Fault described = {});
  // An unresolved verdict with another cause but the same fault, and with `prefix` before this message.
  [[nodiscard]] Verdict restated(Cause new_cause, Stage new_stage, std::string_view prefix) const;
};

// What a second opinion needs to know of an attempt's process. It is not stored.
struct ProcessOutline {
  Aids aids;
  std::uint8_t exit_status = 0;
  std::uint8_t signal = 0;
  bool has_whole_report = false;
  bool main_returned = false;
};

// A Launch, as results keep it.
struct KeptLaunch {
  KeptLaunch() = default;
  KeptLaunch(const Launch& launch) : route(launch.route), reason(launch.reason) {}

  Route route = Route::none;
  InternedText reason;
};

struct InputRecord;

// One run of one case. Text is raw bytes.
// A run may hold 200,000 of these and of CaseResult, so their members are of types that take little room.
struct Attempt {
  Verdict verdict;
  Duration duration{};
  SpooledText out;
  SpooledText err;
  ThinVector<Stack> stacks;  // the faulting thread's first
  InternedText why_no_stack;
  ThinVector<LeakedProcess> leaked;
  KeptLaunch launch;
  InternedText artifacts;  // the folder that holds its whole output and its files
  InternedText core;       // a file, for the first attempt of its bucket
  InternedText bucket;     // Bucket::id, for a fault; a stored attempt keeps this, as it cannot be diagnosed again
  // Where and when it ran, counted from the start of the run.
  std::uint32_t slot = 0;
  Duration started{};
  ThinVector<StageResult> stages;       // of a staged test
  ThinVector<ReportedResult> reported;  // by its calls; each becomes a case in the results
  ThinVector<Property> properties;
  Usage usage;
  ProcessOutline process;
  Check check = Check::none;
  std::shared_ptr<const InputRecord> inputs;  // for --changed, until the case is announced; may be null
};

struct PastOutcome {
  Status status = Status::passed;
  bool flaky = false;
  Duration duration{};
};

struct CaseResult {
  std::string name;
  InternedText file;  // where it is declared, if known
  std::uint32_t line = 0;
  ThinVector<std::string> tags;
  std::vector<Attempt> attempts;  // never empty; a case that did not run has one, with Route::none
  std::size_t deciding = 0;       // the index of the attempt that gives the case its verdict
  bool flaky = false;             // passed only on a retry
  bool fails_as_flaky = false;    // it is flaky, under --fail-on-flaky
  ThinVector<std::string> notes;  // advice for the reader, a sentence each

  std::optional<InternedText> quarantine;  // the reason; such a case does not affect the exit status
  ThinVector<PastOutcome> history;         // from earlier runs, the latest first

  // For `merge`: within a shard, it increases in declaration order.
  std::uint64_t order = 0;
  // For `resume`.
  bool is_provisional = false;  // affected by a cancellation or a lost executor, so it must run again
  bool is_reported = false;     // it is a sub-case, which an earlier case reported by a call
  // Set on the first final result of an entry with several cases: how many of them are selected.
  std::uint32_t entry_size = 0;
  // Set on the last case of an entry that has run in full: how many cases ran but are hidden by the filter.
  std::optional<std::uint32_t> ends_entry;

  [[nodiscard]] const Attempt& attempt() const { return attempts[deciding]; }
  // Null if no attempt is in that bucket.
  [[nodiscard]] const Attempt* attempt_in(std::string_view bucket) const;
  [[nodiscard]] Status status() const { return attempt().verdict.status; }
  [[nodiscard]] bool is_selected() const {
    return status() != Status::filtered && attempt().verdict.cause != Cause::no_cases;
  }
  // Whether the user's selection left it out. The console and JUnit do not name such a case.
  [[nodiscard]] bool is_left_out() const {
    return status() == Status::filtered && attempt().verdict.cause != Cause::requirement;
  }
  [[nodiscard]] bool fails_run() const { return (is_bad(status()) || fails_as_flaky) && !quarantine; }
  // Whether `resume` must still run the case.
  [[nodiscard]] bool is_owed() const {
    return is_provisional || attempt().verdict.cause == Cause::cancelled || status() == Status::not_run;
  }
};

class Counts {
 public:
  void add(Status status, std::size_t count = 1) { counts_.at(static_cast<std::size_t>(status)) += count; }
  [[nodiscard]] std::size_t operator[](Status status) const { return counts_.at(static_cast<std::size_t>(status)); }
  [[nodiscard]] std::size_t total() const;

 private:
  std::array<std::size_t, all_statuses.size()> counts_{};
};

SuiteStatus suite_status(const Counts& cases);

struct SuiteResult {
  std::string name;
  std::string framework;          // empty when the run stopped before it was recognised
  std::vector<CaseResult> cases;  // in declaration order
  std::size_t filtered_out = 0;   // cases that a filter removed from a suite that ran
  bool is_partial = false;        // some of its cases were left to another run
  std::string variant;            // set when a merged report holds several variants
  // Why only the exit status judged a program that seems to have a framework. Else empty.
  std::string why_exit_status_only;

  [[nodiscard]] Counts counts() const;
  // Whether its program names its cases only as it runs them.
  [[nodiscard]] bool runs_whole() const { return traits_of_framework(framework).is_self_listing; }
};

// Faults that seem to be one bug.
struct Bucket {
  enum class State : std::uint8_t { is_new, known, gone };

  std::string id;
  std::string diagnosis;  // such as "null dereference"
  std::string place;      // the function to blame; several for a recursion, a deadlock or a race
  State state = State::is_new;
  std::chrono::system_clock::time_point first_seen;
};

std::string_view name_of(Bucket::State state);

// The inverse of name_of.
template <typename Enum>
Enum named(std::string_view word, Enum otherwise = {}) {
  constexpr int most_values = 64;
  for (int value = 0; value < most_values && !word.empty(); ++value) {
    if (name_of(static_cast<Enum>(value)) == word) return static_cast<Enum>(value);
  }
  return otherwise;
}

// Null when there is none.
const Bucket* find_bucket(std::span<const Bucket> buckets, std::string_view id);

struct ShardMark {
  std::uint32_t index = 0;  // from 1; zero for a whole run
  std::uint32_t count = 0;
  std::string split;          // equal in shards that divided the same cases in the same way
  bool may_be_empty = false;  // it is no error if all the shards together select no case

  bool operator==(const ShardMark&) const = default;
};

// What shards compare, to tell that they ran the same programs.
struct SuiteBuild {
  std::string suite;
  std::string build;  // empty when the run itself made the program
};

// Aids that were found to change a program's results. It runs without them until it is rebuilt.
struct StepDown {
  std::string program;
  std::string build;
  std::vector<Aid> aids;
};

struct RunResult {
  std::vector<SuiteResult> suites;
  std::chrono::system_clock::time_point started;
  Duration duration{};
  int signal = 0;  // the signal that cancelled the run
  std::vector<std::string> notices;
  std::string variant;
  std::vector<Bucket> buckets;
  bool broken = false;         // something other than a case went wrong; a notice says what
  bool may_be_empty = false;   // selecting no case is no error
  bool was_cut_short = false;  // by something other than a signal or --fail-fast
  ShardMark shard;
  std::vector<StepDown> step_downs;  // including those of earlier runs
  // For `merge`.
  std::vector<SuiteBuild> shard_builds;  // of a shard's suites, and of those that it left to the other shards
  bool is_merge = false;
  std::optional<std::size_t> unchanged;  // with --changed: how many cases it left out
  bool is_listing = false;               // no case was meant to run
  std::string why_empty;                 // the reason, if it is known, should no case be selected

  [[nodiscard]] Counts counts() const;
};

int exit_status(const RunResult& run);

}  // namespace cordon
