// Starts a program. By default it gets a new process group and default signal actions, and is killed with its parent.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"

namespace cordon {

struct SpawnPlan {
  std::vector<std::string> command;  // starts with the program's path
  std::vector<std::string> environment;
  std::string directory;  // empty: this process's own
  int out = -1;
  int err = -1;
  std::vector<int> inherited;  // keep their numbers
  // Each runs in the child before its exec, and returns false, with errno set, to give up.
  std::vector<std::function<bool()>> restrictions;
  bool leads_group = true;  // a leader cannot call setsid
  int in = -1;              // without one, /dev/null
  // Stays in this process's group, keeps its ignored signals, and may outlive it. It can then read the terminal, and
  // clean up after Ctrl-C.
  bool in_foreground = false;
  // If set, it calls the function that forks. It may do so on another thread, whose seccomp filter the child inherits.
  std::function<pid_t(const std::function<pid_t()>&)> fork_through;
};

// A child that waits before its exec, so that a tracer can attach. Whoever waits for children reaps it.
class Spawned {
 public:
  explicit Spawned(const SpawnPlan& plan);

  [[nodiscard]] pid_t pid() const { return pid_; }
  void release();
  // After `release`, in place of `failure`: waits up to a second for it to become the program, since it may have been
  // stopped. Returns an errno if it has failed to, and else zero.
  [[nodiscard]] int await_exec() const;
  // Once the process has ended: why it never became the program, if it did not.
  [[nodiscard]] std::optional<std::string> failure() const;

 private:
  std::string program_;
  std::string directory_;
  pid_t pid_ = 0;
  Descriptor gate_;
  Descriptor errors_;
};

struct CommandEnd {
  int wait_status = 0;
  std::optional<std::string> failure;  // why the program could not be started
};

CommandEnd run_and_wait(const SpawnPlan& plan);

}  // namespace cordon
