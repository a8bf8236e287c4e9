// System calls that are missing from the headers of Linux 4.18, the oldest that cordon builds with.
// An older kernel fails each with ENOSYS.
#pragma once

namespace cordon::kernel {

// From 424 on, a system call has the same number on every processor.
inline constexpr long pidfd_send_signal = 424;
inline constexpr long io_uring_setup = 425;
inline constexpr long open_tree = 428;
inline constexpr long move_mount = 429;
inline constexpr long pidfd_open = 434;
inline constexpr long clone3 = 435;
inline constexpr long openat2 = 437;
inline constexpr long faccessat2 = 439;
inline constexpr long mount_setattr = 442;
inline constexpr long landlock_create_ruleset = 444;
inline constexpr long landlock_add_rule = 445;
inline constexpr long landlock_restrict_self = 446;
inline constexpr long fchmodat2 = 452;
inline constexpr long setxattrat = 463;

}  // namespace cordon::kernel
