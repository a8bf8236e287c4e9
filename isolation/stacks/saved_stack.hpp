// A running thread's stack, copied with the memory that it refers to, so that its values can be read later.
#pragma once

#include "address_space.hpp"
#include "unwinder.hpp"

namespace cordon {

struct SavedStack {
  AddressSpace space;
  ProcessMemory memory;
  CallChain chain;

  // Copies whatever looks like the target of a pointer, nearest first and within a limit. That needs no debug
  // information, which would cost a passing test too much.
  void copy_reachable_memory();
};

}  // namespace cordon
