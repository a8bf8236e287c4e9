// Writes an ELF core of a stopped process, as the kernel would, but without the pages that hold nothing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

namespace cordon {

inline constexpr std::uint64_t largest_core = std::uint64_t{1} << 30;

// The threads are in ptrace stops of the caller, and a debugger starts in the first. Past `most_bytes` of memory, the
// largest mappings are cut, and the stacks last. Returns the file's size. Throws std::system_error.
std::uint64_t write_core(int file, pid_t process, std::span<const pid_t> threads, int signal,
                         std::uint64_t most_bytes = largest_core);

}  // namespace cordon
