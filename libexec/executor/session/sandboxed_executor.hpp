// A second executor, inside a sandbox. It takes the requests that the first passes on, and answers the controller
// itself; the first says nothing meanwhile.
#pragma once

#include <sys/types.h>

#include "executor/session/slot.hpp"

namespace cordon {

class EnclosedExecutor {
 public:
  // Throws std::system_error.
  EnclosedExecutor(Slot& outer, Sandbox sandbox);
  EnclosedExecutor(const EnclosedExecutor&) = delete;
  EnclosedExecutor& operator=(const EnclosedExecutor&) = delete;
  ~EnclosedExecutor();

  [[nodiscard]] bool serves(const Sandbox& sandbox) const { return Enclosure::is_same_kind(sandbox, sandbox_); }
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
