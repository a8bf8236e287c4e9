// Which processors the executor, its fork server and a test may use.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

#include "isolation/processors.hpp"

namespace cordon {

// The three take turns for each case. When the run has a slot for every processor, the executor and its fork server
// are pinned to one, because waking each other across processors would cost a third of the time. Tests are unpinned.
class CpuAffinity {
 public:
  void settle(std::uint32_t slot, std::uint32_t slots) {
    const std::vector<std::uint32_t> allowed = allowed_processors();
    if (allowed.size() < 2 || slots < allowed.size() || sched_getaffinity(0, sizeof inherited_, &inherited_) != 0)
      return;
    home_ = allowed[slot % allowed.size()];
    bind(0, {&*home_, 1});
  }

  // Unpins a process that the executor has spawned, before it is released.
  void free_spawned(pid_t process) const {
    if (home_) sched_setaffinity(process, sizeof inherited_, &inherited_);
  }

  // Pins a fork server after its start-up, and remembers the processors that the start-up chose.
  void hold_server(pid_t server) {
    if (home_ && sched_getaffinity(server, sizeof of_server_, &of_server_) == 0) bind(server, {&*home_, 1});
  }

  // Unpins the server's child, or the server itself, before it runs a case.
  void free_forked(pid_t process) const {
    if (home_) sched_setaffinity(process, sizeof of_server_, &of_server_);
  }

  static void bind(pid_t process, std::span<const std::uint32_t> processors) {
    if (processors.empty()) return;
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (const std::uint32_t processor : processors) CPU_SET(processor, &mask);
    sched_setaffinity(process, sizeof mask, &mask);
  }

 private:
  std::optional<std::uint32_t> home_;
  cpu_set_t inherited_{};
  cpu_set_t of_server_{};
};

}  // namespace cordon
