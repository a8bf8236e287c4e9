// What the processes below this one are using, read from /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "protocol/facts.hpp"

namespace cordon {

struct TreeUsage {
  std::uint64_t memory = 0;  // their total now, or the peak of any one, if more
  Duration cpu_time{};       // with that of those that have ended
  std::uint32_t tasks = 0;   // processes and threads
  pid_t largest = 0;
  pid_t busiest = 0;
};

// Kept between measurements, since the kernel forgets the CPU time of a process that nobody waits for.
struct CpuTally {
  std::map<std::pair<pid_t, std::uint64_t>, Duration> running;  // by id and start time
  Duration total{};                                             // of every process that was ever seen
};

// Leaves out the `spared` processes with their descendants, and `server` itself. Counting each shared page only once
// is slow, so it is done only when the total might exceed `known_memory`.
TreeUsage measure_descendants(std::span<const pid_t> spared, pid_t server, std::uint64_t known_memory, CpuTally& tally);

// Zero when the process has gone.
std::uint64_t peak_memory_of(pid_t process);
std::uint64_t own_resident_memory();

}  // namespace cordon
