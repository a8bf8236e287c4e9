// What the controller and an executor say to each other. messages.capnp lists the same fields in the same order.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "protocol/aids.hpp"
#include "protocol/facts.hpp"

namespace cordon {

inline constexpr std::uint32_t protocol_version = 3;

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
  // Its arguments were written for another runner. None is refused: at worst it runs untouched, as one case.
  bool keep_arguments = false;
  // Patterns read its output, so it must print just what it would alone, with both streams on one pipe.
  bool keep_output = false;
  // Commands for the stages before and after each process.
  std::vector<std::string> setup;
  std::vector<std::string> teardown;
  std::vector<std::vector<std::string>> companions;  // commands that start together with it
  bool clean_environment = false;                    // `environment` changes a fixed one, and the umask is fixed too

  auto operator<=>(const Program&) const = default;
};

// All that any executor needs to run a case that another one listed.
struct CaseId {
  std::string name;
  std::string selector;  // the adapter's own
  // The case is number `match`, from 0, of the `matches` that the selector finds.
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

// A new time limit, from the moment that the output first matches.
struct TimeoutAfterMatch {
  std::vector<std::string> patterns;
  Duration timeout{};

  bool operator==(const TimeoutAfterMatch&) const = default;
};

// For each case, with all that it starts. Zero: none.
struct Limits {
  std::uint64_t memory = 0;
  Duration cpu_time{};
  std::uint32_t processes = 0;  // a thread counts as one
  std::uint64_t file_size = 0;
  std::string cgroup;  // the folder of a delegated one, if there is any

  bool operator==(const Limits&) const = default;
};

struct Sandbox {
  enum class Kind : std::uint8_t { none, filters, namespaces };  // the filters are Landlock and seccomp
  Kind kind = Kind::none;
  bool network = false;               // the machine's own
  std::vector<std::string> writable;  // canonical paths
  std::vector<std::string> layered;   // folders, besides the program's own, whose writes are thrown away
  bool keeps_state = false;           // for the next request, which shares a fixture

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
  std::int32_t timeout_signal = 0;  // for the test's process alone; zero: SIGTERM for its tree
  TimeoutAfterMatch after_match;
  std::vector<std::string> patterns;      // RE2, Latin-1, for the whole output
  std::vector<std::uint32_t> processors;  // to bind it to; none: any
  bool keep_processes = false;            // what it leaves running lasts until the executor quits
  bool keep_files = false;                // its whole output and its TMPDIR, for the controller to take or remove
  Limits limits;
  Sandbox sandbox;
  // For an executor on another machine.
  std::vector<ExpectedBuild> builds;   // with any other, the request is refused
  std::string fixture_folder;          // to make if it is missing, and then to remove on quitting
  bool renews_fixture_folder = false;  // an executor that was lost may have left files there
};

struct Hello {
  std::uint32_t version = protocol_version;
  std::string scratch;  // an executor's temporary folder, for the controller to remove should it die
  // From the controller: which of how many this executor is.
  std::uint32_t slot = 0;
  std::uint32_t slots = 0;
  std::vector<std::string> environment;  // from the controller, for the variables that a launcher did not set
  std::vector<std::string> frameworks;   // from an executor: the names of those that it knows
};

// Down

struct List {
  Program program;
  Supervision supervision;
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
  // Rises from request to request. The last one's again gets the same answer, and runs nothing. Zero: none.
  std::uint64_t number = 0;
  Aids withheld;  // besides the forks that `fastest` rules out
  // With a name: a fork at the case must come from a server that was started for this one, as `main` may notice.
  CaseId server_case;
};

struct Control {
  enum class Action : std::uint8_t { cancel, kill, pause, resume, quit, ping, withdraw };
  Action action = Action::quit;
  std::int32_t signal = 0;     // that `cancel` sends first
  std::uint32_t question = 0;  // rises with each `ping` and `withdraw`
};

// Asks how a person would run one case without cordon.
struct Describe {
  // All but the first are for a debugger.
  enum class Purpose : std::uint8_t { run, stop_at_crash, stop_at_failure, stop_at_throw };
  Run run;
  Purpose purpose = Purpose::run;
};

// Disposes of ProcessEnded::kept_files where the controller cannot reach them. It takes effect on arrival, and gets no
// answer.
struct MoveFiles {
  std::string kept;
  std::string place;  // empty: remove them
};

using Request = std::variant<Hello, List, Run, Control, Describe, MoveFiles>;

// Up. Cases are numbered by their place in Run::cases. Each List, Run and Describe is answered up to a Done.

struct CasesListed {
  std::vector<ListedCase> cases;
};

struct Recognised {
  enum class Result : std::uint8_t {
    listed,
    one_case,      // there is nothing to list: the program is one case
    self_listing,  // it names its cases as it runs them; case 0 of its Run stands for the program itself
    refused,       // the arguments cannot be honoured
    broken,        // the listing process came to a bad end, which ProcessEnded describes
  };
  Result result = Result::listed;
  std::string framework;
  std::string dialect;
  std::string notice;
  bool checks_at_exit = false;  // for leaks, so a process that dies or fails may hide a fault of an earlier case
  // For `one_case`: why only the exit status can judge a program that seems to have a framework. Else empty.
  std::string why_exit_status_only;
};

// A process starts. Facts about an earlier one for the same request no longer count.
struct Launched {
  std::uint64_t request = 0;  // Run::number
};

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
};

struct CaseFailed {
  std::uint32_t index = 0;
  Failure failure;
};

enum class Outcome : std::uint8_t {
  passed,
  failed,
  skipped,
  unconfirmed,  // only printed text says that it ended
};

// A later one for the same case corrects an earlier one.
struct CaseEnded {
  std::uint32_t index = 0;
  Outcome outcome = Outcome::unconfirmed;
  Duration duration{};
  std::string reason;  // for a skip
  Usage usage;         // where it shares its process; the memory is that process's peak so far
};

struct Printed {
  std::uint32_t index = 0;
  Stream stream = Stream::out;
  bool live = false;  // an uncapped copy, to show and not to keep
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
  deserted,   // one of the test's processes ended while it owed a `done`
  dismissed,  // as its calls foretold or ordered, so how it ended says nothing
  over_limit,
};

// How far the framework's own report had come when the process began to end.
enum class Progress : std::uint8_t { no_report, before_done, done };

enum class SanitizerStop : std::uint8_t { none, while_running, at_exit };

// Something that an aid was seen to do to the test, which may have changed its result.
enum class Interference : std::uint8_t {
  none,
  lost_privileges,  // a traced child ran a set-user-id program, and got none
  delayed_child,    // a child had ended, but its parent could not reap it before the tracer had
  killed_server,    // SIGKILL ended a fork server before it had started a case, or told how one ended
  broken_report,    // the framework aborted over the report that the preload takes; the ending is then `dismissed`
};

struct ProcessEnded {
  Ending ending = Ending::exited;
  std::int32_t exit_status = 0;
  bool clean_status = false;  // the framework's way to say that nothing failed
  Progress progress = Progress::no_report;
  bool exit_entered = false;  // `exit` was called, whatever followed
  SanitizerStop sanitizer = SanitizerStop::none;
  Stage stage = Stage::unknown;
  std::string detail;  // such as "SIGSEGV at address 0x0"
  Duration duration{};
  std::vector<Stack> stacks;
  std::string why_no_stack;
  std::vector<LeakedProcess> leaked;
  Launch launch;
  std::vector<std::uint32_t> matched;  // which of Supervision::patterns
  std::string kept_files;              // a folder, with Supervision::keep_files
  bool keeps_processes = false;        // some, with Supervision::keep_processes
  Failure child_crash;                 // the latest of a process that it started; no text if there was none
  Usage usage;
  std::int32_t signal = 0;  // that killed it
  Aids aids;                // that it had
  Interference interference = Interference::none;
  CaseId server_case;          // after a fork at the case: the one that its server was started for
  bool main_returned = false;  // as far as the preload saw
};

// Of the set-up or the teardown command; its `stage` says which.
struct StageFailed {
  ProcessEnded end;
};

struct ResultReported {
  std::uint32_t index = 0;
  ReportedResult result;
};

// Whatever its framework goes on to say, it has not passed.
struct CaseSkipped {
  std::uint32_t index = 0;
  std::string reason;
};

struct StageEnded {
  std::uint32_t index = 0;
  StageResult result;
};

// Answers Describe.
struct CommandLine {
  std::vector<std::string> words;        // from the program's path on, without its wrapper
  std::vector<std::string> environment;  // the program's changes and the adapter's: NAME=value sets, NAME unsets
  std::vector<std::string> breakpoints;  // functions, where the framework cannot stop by itself
  bool sanitized = false;
};

struct Done {};

// Answers `ping` and `withdraw` at once, in the midst of any other answer.
struct Alive {
  std::uint32_t question = 0;
  std::uint32_t withdrawn = 0;  // the latest requests, which had not begun and get no answer
};

using Report =
    std::variant<Hello, CasesListed, Recognised, Launched, CaseStarted, CaseFailed, CaseEnded, Printed, ProcessEnded,
                 Done, CaseFound, StageFailed, ResultReported, CaseSkipped, StageEnded, CommandLine, Alive>;

}  // namespace cordon
