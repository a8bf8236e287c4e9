// A seccomp filter against the system calls that reach past a sandbox.
#pragma once

#include <memory>

namespace cordon {

class CallFilter {
 public:
  static bool is_available();

  // Where process ids are shared with the machine, it also refuses a signal to every process.
  explicit CallFilter(bool shares_process_ids);

  // Applies it to this process and all that it starts. False, with errno, on failure.
  [[nodiscard]] bool enforce() const;

 private:
  std::unique_ptr<void, void (*)(void*)> rules_;
};

}  // namespace cordon
