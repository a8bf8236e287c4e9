// Follows the processes that a traced one starts, for the stack of one that crashes.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>

#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

class Descendants {
 public:
  struct Crash {
    std::string text;  // names the process and the fault
    std::vector<Stack> stacks;
  };

  explicit Descendants(StackReader& reader) : reader_(reader) {}

  // Takes a ptrace stop of one of their threads, and lets it go on.
  void on_stop(pid_t thread, int status);

  [[nodiscard]] std::optional<Crash>& latest_crash() { return latest_crash_; }
  // Whether one ran a set-user-id program, to which the kernel then gave no privileges.
  [[nodiscard]] bool lost_privileges() const { return lost_privileges_; }

 private:
  bool stays_after_exec(pid_t process);
  void on_signal(pid_t thread, int signal);

  StackReader& reader_;
  std::set<pid_t> threads_;
  bool is_letting_go_ = false;
  bool lost_privileges_ = false;
  std::size_t crashes_ = 0;
  std::optional<Crash> latest_crash_;
};

}  // namespace cordon
