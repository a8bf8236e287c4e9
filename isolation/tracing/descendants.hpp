// Follows the processes that a traced one starts, for the stack of one that crashes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <set>

#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

class Descendants {
 public:
  // The text names the process and the fault.
  using OnCrash = std::function<void(std::string text, std::vector<Stack> stacks)>;

  Descendants(StackReader& reader, OnCrash on_crash) : reader_(reader), on_crash_(std::move(on_crash)) {}

  // Takes a ptrace stop of one of their threads, and lets it go on.
  void on_stop(pid_t thread, int status);

  [[nodiscard]] bool saw_any() const { return saw_any_; }
  // Whether one ran a set-user-id program, to which the kernel then gave no privileges.
  [[nodiscard]] bool lost_privileges() const { return lost_privileges_; }

 private:
  bool stays_after_exec(pid_t process);
  void on_signal(pid_t thread, int signal);

  StackReader& reader_;
  OnCrash on_crash_;
  std::set<pid_t> threads_;
  bool saw_any_ = false;
  bool is_letting_go_ = false;
  bool lost_privileges_ = false;
  std::set<pid_t> crashed_;  // a handler may raise its signal again
};

}  // namespace cordon
