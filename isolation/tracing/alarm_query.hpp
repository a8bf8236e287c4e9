// Asks whether a process has an alarm set. /proc does not say, so one of its threads is made to call getitimer.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace cordon {

// The thread must be blocked in a system call that the kernel restarts, such as a wait without a timeout. It goes back
// into that call, and sees nothing of this. Nothing if it could not be asked, or a signal came meanwhile.
// `known_filters` is how many seccomp filters cordon has put on it. Any other might kill it for the call.
std::optional<bool> has_alarm(pid_t thread, std::uint64_t known_filters);

}  // namespace cordon
