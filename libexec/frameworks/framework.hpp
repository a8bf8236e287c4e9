// The interface of a framework's adapter: it recognises a program, lists its cases, selects some and reads the result.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/own_report.hpp"
#include "frameworks/registry.hpp"
#include "isolation/environment.hpp"
#include "isolation/program_image.hpp"
#include "protocol/frameworks.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// What an adapter knows of the program, and the two files in memory that a command may name.
struct Subject {
  const Program& program;
  const ProgramImage& image;
  const Environment& environment;  // that the program would get
  bool preloaded = false;          // cordon's preload will be inside it
  std::string report_path;         // for the program to write; empty when it starts
  std::string input_path;          // holds Command::input when it starts
  std::string_view why_not_preloaded;
  std::string preload_list;  // the value of LD_PRELOAD that puts the preload inside it
};

// Whether ReportReader::on_file gets a copy of the files that the program writes. Its `main` may send the report there.
enum class FileCopying : std::uint8_t { never, until_report, always };

// How to start the program. Environment changes are NAME=value, or NAME to unset.
struct Command {
  std::vector<std::string> arguments;            // all that follow the program's path, the user's too
  std::vector<std::string> environment;          // the same for every case: a fork server starts with it
  std::vector<std::string> startup_environment;  // undone when `main` is entered; needs the preload
  std::vector<std::string> case_environment;     // may differ by case, so the program must read it after `main`
  std::string input;
  // The report is written as the cases go. It then reaches ReportReader::on_report, through the preload where
  // there is one, so that it survives closed descriptors and a forked child cannot add to it.
  bool streams_report = false;
  bool merges_streams = false;  // into standard output, to keep the order of their lines
  std::string_view why_no_fork;
  std::string_view why_no_fork_at_case = "its framework has no list of cases to narrow";
  std::vector<std::string> breakpoints;  // from Framework::describe
  FileCopying file_copying = FileCopying::never;
  bool lists_gtest = false;  // the preload turns GoogleTest's listing on, and checks its filter
  bool is_hooked = false;    // the preload stands at the framework's run function, and reads `input`
};

inline constexpr std::string_view cases_share_process = "its cases share a process";

// The result of starting the program once to list its cases.
struct Trial {
  std::string report;    // the file at Subject::report_path
  std::string streamed;  // the report that the preload intercepted
  std::string out;
  std::string err;
  bool exited = false;  // of its own accord, and not before `main`
  int exit_status = 0;
  std::string files;          // the copies of those that it wrote, joined
  bool lost_preload = false;  // by calling exec
  bool crashed_in_case = false;
  bool has_own_filter = false;      // `main` has changed GoogleTest's, as far as the preload can see
  bool has_cases_in_child = false;  // that `main` forked, as far as hooks can see

  [[nodiscard]] std::string everything() const { return report + files + out + err; }
};
using TryProgram = std::function<Trial(const Command&)>;

struct Listing {
  Recognised::Result result = Recognised::Result::listed;
  std::string dialect;            // the adapter's own note; each Run brings it back, even with no listing
  std::string notice;             // for the user; the reason when refused
  std::vector<ListedCase> cases;  // in the order in which one process runs them
  std::string why_exit_status_only;
};

// Whether every case is filtered or disabled.
bool runs_nothing(std::span<const ListedCase> cases);
// Whether the program's own settings set or unset the variable. An inherited one does not count.
bool changes_variable(const Program& program, std::string_view variable);

// Where an exception was thrown. Empty when that is not known.
struct Throw {
  std::string type;
  std::vector<Frame> frames;

  // Adds the stack, and the type unless the text has it.
  void explain(Failure& failure) const;
};

// Takes a reader's findings. It times the cases and caps their text.
class CaseLog {
 public:
  virtual ~CaseLog() = default;
  // For a self-listing program. Without `start_case`, the new case is timed from the last start or end of a case.
  virtual std::uint32_t add_case(std::string name) = 0;
  virtual void start_case(std::uint32_t index) = 0;
  virtual void fail(std::uint32_t index, Failure failure) = 0;
  // A second call corrects the outcome, and keeps the time.
  virtual void end_case(std::uint32_t index, Outcome outcome, std::string skip_reason) = 0;
  virtual void end_stage(std::uint32_t /*index*/, StageResult /*result*/) {}
  virtual void record_property(std::uint32_t /*index*/, Property&& /*property*/) {}
  virtual void output(std::uint32_t index, Stream stream, std::string_view bytes) = 0;
  // The exception that the program had last caught when it wrote the text that the reader is reading now.
  virtual Throw last_throw() { return {}; }
};

// For a process that ended in a set-up which these cases share. The first of them is blamed for that end. This settles
// the others, which would each meet the same set-up in a process of their own.
void fail_behind_shared_setup(std::span<const std::uint32_t> cases, const ProcessEnded& end, CaseLog& log);

// Reads what one process reports and prints. Both arrive in pieces that may end at any byte. With the preload the
// pieces arrive in the order in which they were written; without it, only roughly so.
class ReportReader {
 public:
  virtual ~ReportReader() = default;
  virtual void on_report(std::string_view /*bytes*/) {}
  // Passes all of it to CaseLog::output, under the case that it belongs to.
  virtual void on_output(Stream stream, std::string_view bytes) = 0;
  virtual void on_file(std::uint32_t /*file*/, std::string_view /*bytes*/) {}
  // Called only when the process has the preload.
  virtual void on_main_returned() {}
  // Whether the report that this reader expects has begun to arrive.
  [[nodiscard]] virtual bool has_report() const { return true; }
  // `report_file_written`: a report that is not streamed has been written.
  [[nodiscard]] virtual Progress progress(bool report_file_written) const = 0;
  // Whether only the stack can tell that an exit was early.
  [[nodiscard]] virtual bool distrusts_done() const { return false; }
  // For a framework that catches a fault, or forks for each case, and goes on with the next one.
  [[nodiscard]] virtual bool wants_caught_fault() const { return false; }
  virtual void on_caught_fault(Failure&& /*fault*/) {}
  // Whether the framework aborted only because the preload intercepts its report.
  [[nodiscard]] virtual bool broke_over_report() const { return false; }
  // The process has ended. Reports what was held back, and may correct `end`.
  virtual void finish(std::string_view report_file, ProcessEnded& end) = 0;
};

class Framework {
 public:
  virtual ~Framework() = default;
  [[nodiscard]] std::string_view name() const;
  // Looks at the file, and does not run it.
  [[nodiscard]] virtual bool recognises(const Program& program, const ProgramImage& image) const = 0;
  // False for a program that seems only to link the framework.
  [[nodiscard]] virtual bool holds_cases(const ProgramImage& /*image*/) const { return true; }
  // True only where its symbols prove it.
  [[nodiscard]] virtual bool surely_holds_cases(const ProgramImage& /*image*/) const { return false; }
  // Patterns for the framework's built-in reporters, in case a program's own `main` chooses one. May be null.
  [[nodiscard]] virtual const ReportWording* wording() const { return nullptr; }
  [[nodiscard]] virtual Listing list(const Subject& subject, const TryProgram& try_program) const = 0;
  [[nodiscard]] virtual Command select(const Subject& subject, const Run& run) const = 0;
  // The command for a person to run one case: it uses the framework's usual reporter, and names no file of cordon's.
  [[nodiscard]] virtual Command describe(const Subject& subject, const Describe& request) const {
    return select(subject, request.run);
  }
  // The reader may keep references to `run` and `log`.
  [[nodiscard]] virtual std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                           CaseLog& log) const = 0;
  [[nodiscard]] virtual Stage stage_of(const Stack& /*stack*/) const { return Stage::unknown; }
  // Whether it has a use for the preload, and can be given its selection after a fork.
  [[nodiscard]] virtual bool wants_preload(const Run& /*run*/) const { return true; }
  // Whether only the preload can select and report the cases. It is then never withheld.
  [[nodiscard]] virtual bool needs_preload(const Run& /*run*/) const { return false; }
  // For a fork at the case. Null if the program itself tells the preload when to fork.
  [[nodiscard]] virtual std::unique_ptr<Registry> make_registry(std::string_view /*dialect*/) const { return nullptr; }
  // Whether a runner may read its programs as TAP. cordon then follows the framework instead.
  [[nodiscard]] virtual bool can_print_tap() const { return false; }
  // Whether it installs handlers for faults, which may deadlock.
  [[nodiscard]] virtual bool handles_faults() const { return false; }
  // Whether it takes a tracer for a debugger, and raises SIGTRAP at a failed assertion unless a flag says not to.
  [[nodiscard]] virtual bool traps_when_traced() const { return false; }
  // Whether the program holds a part of the framework that checks something as the process exits.
  [[nodiscard]] virtual bool checks_at_exit(const ProgramImage& /*image*/) const { return false; }
};

template <typename Adapter>
const Framework& adapter_instance() {
  static const Adapter adapter;
  return adapter;
}

// The adapters, in the order of protocol/frameworks.def.
std::span<const Framework* const> frameworks();
// Null for an unknown name.
const Framework* framework_named(std::string_view name);

}  // namespace cordon
