// The messages between the controller and an executor. messages.capnp must have the same fields, by name.
#pragma once

#include <csignal>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "protocol/aids.hpp"
#include "protocol/facts.hpp"

namespace cordon {

inline constexpr std::uint32_t protocol_version = 6;

// RE2 patterns for single lines of a home-grown program's output. A group captures the case's name.
struct ConsolePatterns {
  std::string start;
  std::string pass;
  std::string fail;
  std::string skip;
  std::string done;

  auto operator<=>(const ConsolePatterns&) const = default;
};

// A test program, and how to start it.
struct Program {
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::string> wrapper;
  std::vector<std::string> environment;  // NAME=value sets, NAME unsets
  std::string directory;                 // empty: a private, empty one for each case
  std::string framework;                 // empty: recognise it
  ConsolePatterns console;
  // Its arguments were written for another runner, so none is refused. At worst it runs unchanged, as one case.
  bool keep_arguments = false;
  // Its output is matched against patterns, so it must be the same as without cordon, with both streams on one pipe.
  bool keep_output = false;
  // Commands for the stages before and after each process.
  std::vector<std::string> setup;
  std::vector<std::string> teardown;
  std::vector<std::vector<std::string>> companions;  // commands that start together with it
  bool clean_environment = false;                    // start from a fixed environment and umask, not inherited ones

  auto operator<=>(const Program&) const = default;
};

// All that any executor needs to run a case that another one listed.
struct CaseId {
  std::string name;
  std::string selector;  // only the framework's adapter understands it
  // The selector finds `matches` cases, and this one is number `match`, counted from 0.
  std::uint32_t match = 0;
  std::uint32_t matches = 1;

  bool operator==(const CaseId&) const = default;
};

enum class Availability : std::uint8_t {
  runnable,
  runs_alone,    // can be selected singly, or with the whole program, but not with some others
  disabled,      // or hidden
  filtered,      // by the framework's own filter
  unselectable,  // runs only with the whole program
};

struct ListedCase {
  CaseId id;
  Availability availability = Availability::runnable;
  std::string file;
  std::uint32_t line = 0;
  std::vector<std::string> tags;
};

enum class Tracing : std::uint8_t { from_start, late };

// A new timeout, which starts when the output first matches a pattern.
struct TimeoutAfterMatch {
  std::vector<std::string> patterns;
  Duration timeout{};

  bool operator==(const TimeoutAfterMatch&) const = default;
};

// They apply to each case, including the processes that it starts. Zero means no limit.
struct Limits {
  std::uint64_t memory = 0;
  Duration cpu_time{};
  std::uint32_t processes = 0;  // a thread counts as one
  std::uint64_t file_size = 0;
  std::string cgroup;  // the folder of a delegated cgroup, if there is one

  bool operator==(const Limits&) const = default;
};

struct Sandbox {
  enum class Kind : std::uint8_t { none, filters, namespaces };  // the filters are Landlock and seccomp
  Kind kind = Kind::none;
  bool network = false;               // allow the machine's network
  std::vector<std::string> writable;  // canonical paths
  std::vector<std::string> layered;   // folders, besides the program's own, whose writes are thrown away
  bool keeps_state = false;           // keep the sandbox for the next request, which shares a fixture

  bool operator==(const Sandbox&) const = default;
};

struct ExpectedBuild {
  std::string path;
  std::string build;  // as ProgramImage gives it
};

struct Supervision {
  Duration timeout{};  // zero: none
  Duration grace{};
  bool timeout_per_case = true;
  Tracing tracing = Tracing::from_start;
  bool live = false;
  std::uint64_t output_limit = 0;   // bytes kept of each stream of each case
  std::int32_t timeout_signal = 0;  // sent to the main process only; zero sends SIGTERM to its whole tree
  TimeoutAfterMatch after_match;
  std::vector<std::string> patterns;      // RE2, Latin-1, for the whole output
  std::vector<std::uint32_t> processors;  // the CPUs to bind it to; empty means any
  bool keep_processes = false;            // processes that it leaves running live until the executor quits
  bool keep_files = false;                // keep its full output and TMPDIR for the controller to move or remove
  Limits limits;
  Sandbox sandbox;
  // For an executor on another machine.
  std::vector<ExpectedBuild> builds;   // the request is refused if a file is of another build
  std::string fixture_folder;          // created if it is missing, and then removed on quitting
  bool renews_fixture_folder = false;  // an executor that was lost may have left files there
  // For --changed.
  bool records_inputs = false;
  std::string shared_temporary;  // the TMPDIR of its fixtures, whose files are no inputs
  // What is read from a process besides its stacks.
  bool reads_values = false;
  bool keeps_cores = false;
};

struct Hello {
  std::uint32_t version = protocol_version;
  std::string scratch;  // an executor's temporary folder, for the controller to remove should it die
  // From the controller: this executor's number, and the number of executors.
  std::uint32_t slot = 0;
  std::uint32_t slots = 0;
  std::vector<std::string> environment;  // from the controller, for variables that the launcher did not set
  std::vector<std::string> frameworks;   // from an executor: the names of those that it knows
};

// Requests, from the controller to an executor.

struct List {
  Program program;
  Supervision supervision;
  std::uint64_t number = 0;  // as for a Run, but it may repeat
};

// Whether the case is one of several in a row that share their suite's set-up.
enum class SetupSharing : std::uint8_t { none, more_follow, last };

// Runs the cases in one process.
struct Run {
  Program program;
  std::string framework;  // and its dialect, as Recognised gave them
  std::string dialect;
  std::vector<CaseId> cases;
  bool whole_program = false;  // the cases are all that the program runs when nothing is selected
  Launch fastest;              // the fastest route allowed, and why no faster one is
  Supervision supervision;
  std::uint32_t shuffle_seed = 0;  // for the order of the cases; zero: as listed
  SetupSharing sharing = SetupSharing::none;
  // Increases with each request. Repeating the last number resends its answer and runs nothing. Zero: not numbered.
  std::uint64_t number = 0;
  Aids withheld;  // besides the forks that `fastest` rules out
  // If named, a fork at the case must use a server that was started for this case, as `main` may see the difference.
  CaseId server_case;
};

struct Control {
  enum class Action : std::uint8_t { cancel, kill, pause, resume, quit, ping, withdraw };
  Action action = Action::quit;
  std::int32_t signal = 0;     // the signal that `cancel` sends first
  std::uint32_t question = 0;  // a sequence number for `ping` and `withdraw`
};

// Asks how a person would run one case without cordon.
struct Describe {
  // All but the first are for a debugger.
  enum class Purpose : std::uint8_t { run, stop_at_crash, stop_at_failure, stop_at_throw };
  Run run;
  Purpose purpose = Purpose::run;
};

// Moves or removes a folder or a core that ProcessEnded has named. It acts on arrival and gets no answer.
struct MoveFiles {
  std::string kept;
  std::string place;  // empty: remove them
};

using Request = std::variant<Hello, List, Run, Control, Describe, MoveFiles>;

// Reports, from an executor. `index` is a position in Run::cases.

struct CasesListed {
  std::vector<ListedCase> cases;
};

struct Recognised {
  enum class Result : std::uint8_t {
    listed,
    one_case,      // there is nothing to list: the program is one case
    self_listing,  // it names its cases as it runs them; case 0 of its Run stands for the program itself
    refused,       // the arguments cannot be honoured
    broken,        // the listing process failed, and ProcessEnded says how
  };
  Result result = Result::listed;
  std::string framework;
  std::string dialect;
  std::string notice;
  bool checks_at_exit = false;  // for leaks, so a crash or a failure may hide an earlier case's leak
  // For `one_case`: why only the exit status can judge a program that seems to have a framework. Else empty.
  std::string why_exit_status_only;
};

// A process starts. Facts about an earlier one for the same request no longer count.
struct Launched {};

// Adds a case to those of the Run.
struct CaseFound {
  std::string name;
};

struct CaseStarted {
  std::uint32_t index = 0;
};

struct Failure {
  enum class Kind : std::uint8_t {
    assertion,
    exception,
    unexpected_pass,
    protocol,
    pattern,
    crash,
    sanitizer,
    no_done,
    test_points
  };
  Kind kind = Kind::assertion;
  Stage stage = Stage::unknown;
  std::string text;  // starts with its file and line, where known
  std::vector<Stack> stacks;
  Fault fault;  // set where the executor itself saw a process crash or exit
};

struct CaseFailed {
  std::uint32_t index = 0;
  Failure failure;
};

enum class Outcome : std::uint8_t {
  passed,
  failed,
  skipped,
  unconfirmed,  // only its printed output, which a test can forge, says that it ended
};

// A later CaseEnded for the same case replaces an earlier one.
struct CaseEnded {
  std::uint32_t index = 0;
  Outcome outcome = Outcome::unconfirmed;
  Duration duration{};
  std::string reason;  // for a skip
  Usage usage;         // only in a shared process; the memory is that process's peak so far
};

struct Printed {
  std::uint32_t index = 0;
  Stream stream = Stream::out;
  bool live = false;  // a copy that ignores the output limit; it is shown but not kept
  std::string bytes;
};

enum class Ending : std::uint8_t {
  exited,
  crashed,
  timed_out,
  cancelled,
  not_spawned,
  garbled,
  executor_lost,
  deserted,   // one of the test's processes ended without calling `done`
  dismissed,  // expected after `will_terminate` or `teardown`, so its exit status does not count
  over_limit,
};

// How far the framework's own report had come when the process began to end.
enum class Progress : std::uint8_t { no_report, before_done, done };

enum class SanitizerStop : std::uint8_t { none, while_running, at_exit };

// An observed side effect of an aid, which may have changed the test's result.
enum class Interference : std::uint8_t {
  none,
  lost_privileges,        // a traced child ran a set-user-id program, which gained no privileges
  delayed_child,          // a child had ended, but its parent could not reap it before the tracer had
  killed_server,          // SIGKILL ended a fork server before it had started a case, or reported how one ended
  broken_report,          // the framework aborted because the preload captures its report; the ending is `dismissed`
  second_run,             // the program ran its framework again after a fork at the case, and was stopped there
  interrupted_call,       // a signal interrupted a system call while it waited to be recorded, so it may have failed
  hindered_by_recording,  // it did what the recording's seccomp filter gets in the way of
};

// What the processes of one request have used. The lists are packed, as isolation/inputs/input.hpp says.
struct Footprint {
  std::string startup;  // of the fork server, if there was one
  std::string own;
  std::string doubt;  // why these may not be all that decided the result, if they may not
};

struct ProcessEnded {
  Ending ending = Ending::exited;
  std::int32_t exit_status = 0;
  bool clean_status = false;  // the exit status is one by which the framework says that nothing failed
  Progress progress = Progress::no_report;
  bool exit_entered = false;  // `exit` was called, whatever followed
  SanitizerStop sanitizer = SanitizerStop::none;
  Stage stage = Stage::unknown;
  std::string detail;  // for people, such as "SIGSEGV at address 0x0"
  Fault fault;         // what `detail` describes, if that is a signal, an exit, a sanitizer's report or a limit
  Duration duration{};
  std::vector<Stack> stacks;
  std::string why_no_stack;
  std::vector<LeakedProcess> leaked;
  Launch launch;
  std::vector<std::uint32_t> matched;     // indexes into Supervision::patterns
  std::string kept_files;                 // a folder, with Supervision::keep_files
  bool keeps_processes = false;           // some were left running, with Supervision::keep_processes
  std::vector<CaseFailed> child_crashes;  // for each case, the latest crash of a descendant; the latest of all is last
  Usage usage;
  std::int32_t signal = 0;  // the signal that killed it
  Aids aids;                // the aids that it ran with
  Interference interference = Interference::none;
  CaseId server_case;              // after a fork at the case: the case that its server was started for
  bool main_returned = false;      // as far as the preload saw
  std::string why_files_cut;       // if `kept_files` lacks some of the output
  Footprint footprint;             // with Supervision::records_inputs
  bool is_deadlocked = false;      // it was certain to time out, and so was ended early
  std::vector<std::string> cores;  // files for the controller to move or remove, with Supervision::keeps_cores
  std::string why_no_core;

  // The fault of a `deserted` ending may be another process's.
  [[nodiscard]] bool was_aborted() const { return fault.signal == SIGABRT && ending != Ending::deserted; }
};

// The set-up or the teardown command failed; `end.stage` says which.
struct StageFailed {
  ProcessEnded end;
};

struct ResultReported {
  std::uint32_t index = 0;
  ReportedResult result;
};

// The case skipped itself by a call. That overrides a pass that its framework reports later.
struct CaseSkipped {
  std::uint32_t index = 0;
  std::string reason;
};

struct StageEnded {
  std::uint32_t index = 0;
  StageResult result;
};

// It replaces the case's earlier property of the same name.
struct PropertyRecorded {
  std::uint32_t index = 0;
  Property property;
};

// Answers Describe.
struct CommandLine {
  std::vector<std::string> words;        // from the program's path on, without its wrapper
  std::vector<std::string> environment;  // the program's changes and the adapter's: NAME=value sets, NAME unsets
  std::vector<std::string> breakpoints;  // functions to break at, if the framework cannot stop by itself
  bool sanitized = false;
};

// A staged program's last step.
struct Done {};

// Ends the answer to a List, Run or Describe. Its numbers show whether a message was lost on the way.
struct Answered {
  std::uint64_t request = 0;
  std::uint64_t reports = 0;  // before this one, not counting Alive
};

// Answers `ping` and `withdraw` at once, even in the middle of another answer.
struct Alive {
  std::uint32_t question = 0;
  std::uint32_t withdrawn = 0;  // how many of the latest requests were dropped unstarted; they get no answer
  bool is_idle = false;         // it has answered every request that has reached it
};

using Report = std::variant<Hello, CasesListed, Recognised, Launched, CaseStarted, CaseFailed, CaseEnded, Printed,
                            ProcessEnded, Answered, CaseFound, StageFailed, ResultReported, CaseSkipped, StageEnded,
                            CommandLine, Alive, PropertyRecorded>;

}  // namespace cordon
