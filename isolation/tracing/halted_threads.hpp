// Halts threads for a moment. It works on those that the caller traces, whose stops are left for it to collect, and on
// those that nobody traces.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <vector>

namespace cordon {

class HaltedThreads {
 public:
  explicit HaltedThreads(std::span<const pid_t> threads);
  HaltedThreads(const HaltedThreads&) = delete;
  HaltedThreads& operator=(const HaltedThreads&) = delete;
  ~HaltedThreads();

  // Those that are now in a ptrace stop, in the order given.
  [[nodiscard]] const std::vector<pid_t>& stopped() const { return stopped_; }
  // The errno with which ptrace was refused, or zero.
  [[nodiscard]] int refusal() const { return refusal_; }

 private:
  std::vector<pid_t> stopped_;
  std::vector<pid_t> borrowed_;  // nobody traced them before
  int refusal_ = 0;
};

// False if the thread ends first, or does not stop within two seconds of `since`.
bool await_stop(pid_t thread, std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now());

}  // namespace cordon
