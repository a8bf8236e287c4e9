// Which processors the executor, its fork server and a test may use.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

namespace cordon {

// The three take turns for each case. When the run has a slot for every processor, the executor and its fork server
// are pinned to one, because waking each other across processors would cost a third of the time. Tests are unpinned.
class CpuAffinity {
 public:
  void settle(std::uint32_t slot, std::uint32_t slots);
  // Unpins a process that the executor has spawned, before it is released.
  void free_spawned(pid_t process) const;
  // Pins a fork server after its start-up, and remembers the processors that the start-up chose.
  void hold_server(pid_t server);
  // Unpins the server's child, or the server itself, before it runs a case.
  void free_forked(pid_t process) const;

  static void bind(pid_t process, std::span<const std::uint32_t> processors);

 private:
  std::optional<std::uint32_t> home_;
  cpu_set_t inherited_{};
  cpu_set_t of_server_{};
};

}  // namespace cordon
