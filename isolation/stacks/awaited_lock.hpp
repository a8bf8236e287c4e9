// Finds the lock for which a stopped thread waits, and its holder, from the layouts of glibc's locks.
#pragma once

#include <span>

#include "machine.hpp"
#include "protocol/facts.hpp"

namespace cordon {

// The result has no name yet.
AwaitedLock awaited_lock_of(const Registers& registers, std::span<const Frame> frames, ProcessMemory& memory);

}  // namespace cordon
