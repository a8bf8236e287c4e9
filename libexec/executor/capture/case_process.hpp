// Follows the child that a framework forks for each case, so that its crash, hang or early exit has a stack.
// The framework judges the case. The stack reaches its reader as a caught fault.
#pragma once

#include <optional>

#include "executor/capture/transcript.hpp"
#include "isolation/tracing/tracer.hpp"

namespace cordon {

class CaseProcess {
 public:
  CaseProcess(Slot& slot, Transcript& transcript) : slot_(slot), transcript_(transcript) {}

  // Each returns false, and does nothing, if the call or the ptrace stop is not about such a child.
  bool answer_call(pid_t parent, pid_t caller);
  bool take_stop(pid_t thread, int status);

 private:
  void follow(pid_t process);
  void report_evidence(bool is_child);

  Slot& slot_;
  Transcript& transcript_;
  pid_t process_ = 0;
  std::optional<Tracer> tracer_;
  bool has_reported_ = false;
};

}  // namespace cordon
