// The processes of a test that the executor tracks besides the main one: callers, companions and observed children.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "isolation/process_tree.hpp"
#include "isolation/spawn.hpp"
#include "isolation/tracing/tracer.hpp"

namespace cordon {

struct TrackedProcess {
  ProcessInfo process;
  std::string command;
  std::optional<Spawned> spawned;  // for one of the commands that start together
  std::optional<Tracer> tracer;
  std::optional<int> wait_status;  // known for the executor's own children
  bool is_observed = false;        // its parent may yet ask for its stacks

  [[nodiscard]] bool has_ended() const;
  // For one that has ended. Fault::Kind::none when that is unknown.
  [[nodiscard]] Fault how_it_ended();
  // The signal that ended it, or in whose handler it exited. Empty when there was none, or it was not seen.
  [[nodiscard]] std::string fault();
  // From the moment of its death, or from now if it is alive.
  Snapshot take_stacks(StackReader& reader);
};

// The signal or the exit that ended a process with this wait status.
Fault ending_of(int status, const std::optional<Evidence>& evidence);

class TrackedProcesses {
 public:
  explicit TrackedProcesses(StackReader& reader) : reader_(reader) {}

  [[nodiscard]] std::map<pid_t, TrackedProcess>& all() { return processes_; }
  TrackedProcess* find(pid_t pid);
  TrackedProcess& add(const ProcessInfo& process);
  // Does nothing for a program that must not be traced.
  void trace(TrackedProcess& tracked, std::function<bool()> wants_exit_stack);
  // Takes what waitpid has reported. False when it is not about one of these processes.
  bool take_status(pid_t thread, int status);

 private:
  StackReader& reader_;
  std::map<pid_t, TrackedProcess> processes_;
};

}  // namespace cordon
