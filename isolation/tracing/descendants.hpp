// Follows the processes that a traced one starts, for the stack of one that crashes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <set>

#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

bool is_death_test(pid_t thread);
// For a thread that is about to get this signal.
bool may_be_crash(pid_t thread, int signal);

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
  // It is a crash only if its handler ends the process.
  struct HandledFault {
    pid_t thread = 0;
    Position position;
    std::string text;
    std::vector<Stack> stacks;
  };

  bool stays_after_exec(pid_t process);
  void on_signal(pid_t thread, int signal);
  void on_exit(pid_t thread);

  StackReader& reader_;
  OnCrash on_crash_;
  std::set<pid_t> threads_;
  bool saw_any_ = false;
  bool is_letting_go_ = false;
  bool lost_privileges_ = false;
  std::size_t crashes_examined_ = 0;
  std::size_t handled_examined_ = 0;
  std::map<pid_t, HandledFault> handled_;  // the latest of each process
};

}  // namespace cordon
