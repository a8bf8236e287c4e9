// Proves that a test cannot go on: each of its threads waits, with no timeout, for something that only those threads
// could release, and no timer is set. Any doubt means that it can.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "isolation/process_tree.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

class DeadlockDetector {
 public:
  using ListProcesses = std::function<std::vector<ProcessInfo>()>;

  // `known_filters` is how many seccomp filters cordon puts on a test.
  DeadlockDetector(StackReader& reader, std::uint64_t known_filters) : reader_(reader), known_filters_(known_filters) {}

  // Call it from time to time; the proof takes four calls. `processes` lists all of the test's, which is slow, so it is
  // asked only if `main_process` is stuck.
  bool is_deadlocked(pid_t main_process, const ListProcesses& processes);

 private:
  struct EndlessWait {
    pid_t process = 0;
    pid_t thread = 0;
    long call = 0;
    std::array<std::uint64_t, 4> arguments{};
    std::uint64_t switches = 0;  // grows whenever the thread has run

    bool operator==(const EndlessWait&) const = default;
  };
  using Waits = std::vector<EndlessWait>;

  static std::optional<EndlessWait> wait_of(pid_t process, pid_t thread);
  static bool add_waits(pid_t process, Waits& waits);
  static Waits waits_of(const std::vector<ProcessInfo>& processes);
  [[nodiscard]] bool has_no_timer(const Waits& waits) const;
  bool may_await_signal(pid_t process, const Waits& waits);

  StackReader& reader_;
  std::uint64_t known_filters_;
  Waits earlier_;
  // The waits that were last found to have no timer, and whether a signal's handler could end them.
  Waits examined_;
  bool awaits_signal_ = false;
};

}  // namespace cordon
