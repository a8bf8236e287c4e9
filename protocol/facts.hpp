// The plain types that describe what happened to a test. Both sides of the protocol share them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace cordon {

using Duration = std::chrono::nanoseconds;

enum class Stage : std::uint8_t { unknown, setup, test, teardown };

enum class Stream : std::uint8_t { out, err };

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

  bool operator==(const Frame&) const = default;
};

struct Stack {
  std::string title;          // such as "thread 4241 (crashed)"
  std::vector<Frame> frames;  // innermost first

  bool operator==(const Stack&) const = default;
};

struct LeakedProcess {
  std::int32_t pid = 0;
  std::string command;

  bool operator==(const LeakedProcess&) const = default;
};

// Zero: not known.
struct Usage {
  std::uint64_t peak_memory = 0;  // resident bytes
  Duration cpu_time{};
};

// A case that a test has run by itself, inside one of cordon's.
struct ReportedResult {
  std::string name;
  Duration elapsed{};
  bool failed = false;
  std::string message;
};

// How one stage of a staged test came out.
struct StageResult {
  enum class Response : std::uint8_t { passed, failed, skipped, exception, cut_short };
  Stage stage = Stage::unknown;
  Response response = Response::cut_short;
  Duration duration{};
};

// How a test's process came to be, from the slowest way to the fastest.
enum class Route : std::uint8_t { none, exec, fork_before_main, fork_at_case };

struct Launch {
  Route route = Route::none;  // none: no process was started
  std::string reason;         // why no faster route was taken

  bool operator==(const Launch&) const = default;
};

}  // namespace cordon
