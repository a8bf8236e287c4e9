// Says which threads of a hung test wait for which locks, and who holds those. No I/O.
#pragma once

#include <span>
#include <string>

#include "protocol/facts.hpp"

namespace cordon {

// A line for each thread that waits for a lock, and one for each cycle. Empty if no thread waits for a lock.
std::string describe_locks(std::span<const Stack> stacks);

}  // namespace cordon
