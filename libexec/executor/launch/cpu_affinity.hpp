// Which processors the executor, its fork server and a test may use.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

namespace cordon {

// The three take turns for each case. Where the run has a slot for every processor, the first two stay on one:
// waking each other across processors would cost a third of the time. A test never inherits that.
class CpuAffinity {
 public:
  void settle(std::uint32_t slot, std::uint32_t slots);
  // Before a process that the executor spawned is released.
  void free_spawned(pid_t process) const;
  // Once a server has started up, which may have changed its processors.
  void hold_server(pid_t server);
  // Before the server's child, or the server itself, runs a case.
  void free_forked(pid_t process) const;

  static void bind(pid_t process, std::span<const std::uint32_t> processors);

 private:
  std::optional<std::uint32_t> home_;
  cpu_set_t inherited_{};
  cpu_set_t of_server_{};
};

}  // namespace cordon
