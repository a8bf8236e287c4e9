// A running thread's stack, copied with the memory that it refers to, so that its values can be read later.
#pragma once

#include "machine.hpp"
#include "memory_map.hpp"

namespace cordon {

struct SavedStack {
  pid_t process = 0;
  std::vector<Mapping> mappings;
  ProcessMemory memory;
  Registers registers;

  // Copies whatever looks like the target of a pointer, nearest first and within a limit. That needs no unwinding and
  // no debug information, which would cost a passing test too much.
  void copy_reachable_memory();
};

}  // namespace cordon
