// What, in a program's start-up, makes a forked copy differ from a fresh process.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace cordon {

struct SystemCall {
  std::uint64_t number = 0;
  std::array<std::uint64_t, 6> arguments{};
};

// Each gives words that complete "its start-up ...", or nothing when there is no hazard.

std::string_view hazard_of(const SystemCall& call, bool sanitized);

// Looks at what the process holds. `allowed` are cordon's descriptors beside 0, 1 and 2, and
// `allowed_mapping` is part of the name of its shared memory.
std::string_view hazard_held_by(pid_t process, std::span<const int> allowed, std::string_view allowed_mapping);

// For a thread that the caller has stopped inside libc's `syscall`: whether libc++'s runtime called that. It notes the
// thread's id while it initialises a static variable, and does not keep it.
bool is_called_by_libcxx(pid_t thread);

}  // namespace cordon
