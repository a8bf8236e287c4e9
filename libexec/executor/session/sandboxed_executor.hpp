// A second executor, inside a sandbox. The first passes requests on to it, and sends nothing while the second
// answers the controller directly.
#pragma once

#include <sys/types.h>

#include "executor/session/slot.hpp"

namespace cordon {

class SandboxedExecutor {
 public:
  // Throws std::system_error.
  SandboxedExecutor(Slot& outer, Sandbox sandbox);
  SandboxedExecutor(const SandboxedExecutor&) = delete;
  SandboxedExecutor& operator=(const SandboxedExecutor&) = delete;
  ~SandboxedExecutor();

  [[nodiscard]] bool serves(const Sandbox& sandbox) const { return ActiveSandbox::is_same_kind(sandbox, sandbox_); }
  // Whether it has died, or been stopped, so that a request may never be answered.
  [[nodiscard]] bool is_lost() const;
  void pass_on(const Request& request) const;

 private:
  Slot& outer_;
  Sandbox sandbox_;
  std::filesystem::path scratch_;
  Descriptor requests_;
  pid_t pid_ = 0;
};

}  // namespace cordon
