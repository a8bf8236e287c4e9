// The plain types that describe what happened to a test. Both sides of the protocol share them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

using Duration = std::chrono::nanoseconds;

enum class Stage : std::uint8_t { unknown, setup, test, teardown };

enum class Stream : std::uint8_t { out, err };

// An argument or a local variable of a frame, as text. Its secrets are masked.
struct Variable {
  enum class Kind : std::uint8_t { argument, local };
  std::string name;
  Kind kind = Kind::argument;
  std::string type;
  std::string value;

  bool operator==(const Variable&) const = default;
};

struct Frame {
  std::string function;  // demangled; empty in stripped code
  std::string file;      // empty without debug information
  std::uint32_t line = 0;
  std::string module;        // path of the executable or library
  std::uint64_t offset = 0;  // within the module, as addr2line takes it
  bool inlined = false;      // into the next frame
  // Folded recursion: this frame and the `cycle - 1` before it occur `repeats` times in a row.
  std::uint32_t cycle = 0;
  std::uint32_t repeats = 0;
  std::uint32_t omitted_after = 0;  // frames cut from the middle of a very deep stack
  std::vector<Variable> values;     // only in the project's own frames; of a recursion, those of its innermost turn

  bool operator==(const Frame&) const = default;
};

// A mutex or a read-write lock for which a thread waits.
struct AwaitedLock {
  enum class Holder : std::uint8_t { unknown, thread, exited_thread, readers };
  std::uint64_t address = 0;  // zero: it waits for none
  std::string name;           // its variable, if that is known
  Holder holder = Holder::unknown;
  std::int32_t holding_thread = 0;

  bool operator==(const AwaitedLock&) const = default;
};

struct Stack {
  std::string title;          // such as "thread 4241 (crashed)"
  std::vector<Frame> frames;  // innermost first
  // A client sends none of the rest, and only `in_other_process` is stored.
  std::string thrown_type;        // set if this is where an exception was thrown
  bool in_other_process = false;  // not in the test's main process
  std::int32_t thread = 0;
  AwaitedLock awaited;
  std::string core;  // of its process: one of ProcessEnded::cores

  bool operator==(const Stack&) const = default;
};

// What stopped a process, as data. Decisions read this, never the sentence that describes it.
struct Fault {
  enum class Kind : std::uint8_t {
    none,
    signal,
    exit,
    hang,
    sanitizer,
    memory_limit,
    cpu_time_limit,
    file_size_limit,
    process_limit
  };
  Kind kind = Kind::none;
  std::uint8_t signal = 0;
  std::uint8_t exit_status = 0;
  bool overflows_stack = false;
  bool has_address = false;
  std::uint64_t address = 0;  // of the bad access
  std::string headline;       // another program's words: the first line of a sanitizer's report, or a signal's name

  bool operator==(const Fault&) const = default;
  static Fault of_signal(int number) { return {Kind::signal, static_cast<std::uint8_t>(number)}; }
  static Fault of_exit(int status) { return {Kind::exit, 0, static_cast<std::uint8_t>(status)}; }
  static Fault of_sanitizer(std::string_view report) {
    return {.kind = Kind::sanitizer, .headline = std::string(report.substr(0, report.find('\n')))};
  }
};

// Such as "SIGSEGV at address 0x0", or "exited with status 1". Empty unless it is a signal or an exit.
std::string describe(const Fault& fault);

struct LeakedProcess {
  std::int32_t pid = 0;
  std::string command;

  bool operator==(const LeakedProcess&) const = default;
};

// Zero means unknown.
struct Usage {
  std::uint64_t peak_memory = 0;  // resident bytes
  Duration cpu_time{};
};

// The result of a sub-case that a test ran by itself and reported with `report_result`.
struct ReportedResult {
  std::string name;
  Duration elapsed{};
  bool failed = false;
  std::string message;
};

// A value that a test has recorded for its report, as with GoogleTest's RecordProperty.
struct Property {
  std::string name;
  std::string value;

  bool operator==(const Property&) const = default;
};

// The result of one stage of a staged test.
struct StageResult {
  enum class Response : std::uint8_t { passed, failed, skipped, exception, cut_short };
  Stage stage = Stage::unknown;
  Response response = Response::cut_short;
  Duration duration{};
};

// How a test's process was started, from the slowest way to the fastest.
enum class Route : std::uint8_t { none, exec, fork_before_main, fork_at_case };

struct Launch {
  Route route = Route::none;  // none: no process was started
  std::string reason;         // why no faster route was taken

  bool operator==(const Launch&) const = default;
};

}  // namespace cordon
