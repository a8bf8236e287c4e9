// Reads the stacks of a stopped process, with names, files, lines and values.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cores/core_files.hpp"
#include "protocol/facts.hpp"

namespace cordon {

// Where a thread stands.
struct Position {
  std::uint64_t instruction = 0;
  std::uint64_t stack_pointer = 0;
};

// The thread must be in a ptrace stop of the caller.
std::optional<Position> position_of(pid_t thread);

struct StoppedThread {
  pid_t id = 0;
  // Where the thread stood when it got a fault signal, if a handler has run since.
  std::optional<Position> fault;
};

struct ThreadFrames {
  std::vector<Frame> frames;  // empty when the thread has gone
  // The thread is still inside the handler of its `fault`; `frames` then start at the faulting frame.
  bool in_fault_handler = false;
  AwaitedLock awaited;
};

// Text that a process printed but that still sits in its own buffers.
struct UnflushedOutput {
  std::string out;
  std::string err;
};

// An address as the file has it, wherever that was loaded.
struct CodePlace {
  std::string module;
  std::uint64_t offset = 0;

  auto operator<=>(const CodePlace&) const = default;
};

class ModuleCache;
struct SavedStack;
class Unwinder;

// Keeps each module's debug information loaded, so that only the first stack of a program is slow.
class StackReader {
 public:
  StackReader();
  ~StackReader();

  // From now on, the project's own frames get values, or do not. `variables` are the test's changes to the environment,
  // whose secrets are masked along with those of this process.
  void set_values(bool wanted, std::span<const std::string> variables = {});
  // For whoever has stopped a process to read its stacks.
  [[nodiscard]] CoreFiles& cores() { return cores_; }

  // One result for each of `threads`, which belong to one process and are in ptrace stops of the caller.
  std::vector<ThreadFrames> read(std::span<const StoppedThread> threads);

  // For a thread that waits with its registers in an mcontext_t at `context`. Null if no values are wanted.
  std::shared_ptr<SavedStack> save(pid_t process, std::uint64_t context);
  std::vector<Frame> read(SavedStack& stack);

  // For calls that were recorded earlier, innermost first. The process may have gone.
  std::vector<Frame> describe(std::span<const CodePlace> calls);

  // What C's stdout holds, and what std::cout and std::cerr hold in their current stream buffers.
  UnflushedOutput read_unflushed(pid_t stopped_thread);

 private:
  std::unique_ptr<ModuleCache> modules_;
  std::unique_ptr<Unwinder> unwinder_;
  bool reads_values_ = false;
  std::vector<std::string> variables_;
  CoreFiles cores_;
};

// Gives frames the values that another reading of the same stack has, for as long as the two agree.
void copy_values(std::span<const Frame> from, std::span<Frame> to);

}  // namespace cordon
