#include "isolation/inputs/watched_calls.hpp"

#include <fmt/format.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <memory>
#include <system_error>
#include <vector>

#include "isolation/descriptor.hpp"
#include "protocol/kernel.hpp"

namespace cordon {
namespace {

// Calls from `setxattrat` on are newer than this table, and several take a path.
constexpr long last_future_call = 511;

const std::vector<WatchedCall>& call_table() {
  using enum WatchedCall::Kind;
  // clang-format off
  static const std::vector<WatchedCall> table{
#ifdef SYS_open
      {SYS_access, look}, {SYS_lstat, inspect}, {SYS_readlink, look}, {SYS_stat, inspect},
      {SYS_open, open}, {SYS_creat, overwrite},
      {SYS_chmod, alter}, {SYS_chown, alter}, {SYS_lchown, alter}, {SYS_utime, alter}, {SYS_utimes, alter},
      {SYS_futimesat, alter, 1, true},
      {SYS_mkdir, create}, {SYS_mknod, create}, {SYS_symlink, create, 1},
      {SYS_rmdir, remove}, {SYS_unlink, remove}, {SYS_rename, rename}, {SYS_link, link}, {SYS_getdents, list},
#endif
      {SYS_faccessat, look, 1, true}, {kernel::faccessat2, look, 1, true}, {SYS_newfstatat, inspect, 1, true},
      {SYS_statx, inspect, 1, true}, {SYS_readlinkat, look, 1, true}, {SYS_statfs, look},
      {SYS_inotify_add_watch, look, 1},
      {SYS_getxattr, look}, {SYS_lgetxattr, look}, {SYS_listxattr, look}, {SYS_llistxattr, look},
      {SYS_chdir, enter},
      {SYS_openat, open, 1, true}, {kernel::openat2, open_how, 1, true},
      {SYS_fchmodat, alter, 1, true}, {kernel::fchmodat2, alter, 1, true}, {SYS_fchownat, alter, 1, true},
      {SYS_utimensat, alter, 1, true}, {SYS_truncate, alter},
      {SYS_setxattr, alter}, {SYS_lsetxattr, alter}, {SYS_removexattr, alter}, {SYS_lremovexattr, alter},
      {SYS_mkdirat, create, 1, true}, {SYS_mknodat, create, 1, true}, {SYS_symlinkat, create, 2, true},
      {SYS_unlinkat, remove, 1, true},
      {SYS_renameat, rename, 1, true}, {SYS_renameat2, rename, 1, true}, {SYS_linkat, link, 1, true},
      {SYS_execve, execute}, {SYS_execveat, execute, 1, true},
      {SYS_getdents64, list},
      {SYS_socket, socket}, {SYS_socketpair, socket}, {SYS_bind, bind, 1}, {SYS_connect, connect, 1},
      {SYS_kill, reach_process}, {SYS_tkill, reach_process}, {SYS_tgkill, reach_process},
      {SYS_rt_sigqueueinfo, reach_process}, {SYS_rt_tgsigqueueinfo, reach_process}, {kernel::pidfd_open, reach_process},
      {SYS_process_vm_readv, reach_process}, {SYS_process_vm_writev, reach_process}, {SYS_ptrace, reach_process, 1},
      {SYS_msgget, share_object}, {SYS_semget, share_object}, {SYS_shmget, share_object}, {SYS_mq_open, share_object},
      {SYS_seccomp, set_filter}, {SYS_prctl, set_filter},
      {kernel::io_uring_setup, unseen}, {SYS_open_by_handle_at, unseen}, {SYS_chroot, unseen}, {SYS_pivot_root, unseen},
      {SYS_mount, unseen}, {SYS_umount2, unseen}, {kernel::move_mount, unseen}, {kernel::open_tree, unseen},
      {SYS_setns, unseen}};
  // clang-format on
  return table;
}

void require_zero(int result) {
  if (result != 0) throw std::system_error(-result, std::generic_category(), "making a seccomp filter");
}

}  // namespace

WatchedCall watched_call(std::uint32_t architecture, long number) {
  if (architecture != seccomp_arch_native() || number < 0 || number > last_future_call)
    return {number, WatchedCall::Kind::set_filter};
  const auto found = std::ranges::find(call_table(), number, &WatchedCall::number);
  return found != call_table().end() ? *found : WatchedCall{number};
}

std::string notifying_filter() {
  const std::unique_ptr<void, decltype(&seccomp_release)> rules(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  if (!rules) throw std::bad_alloc();
  require_zero(seccomp_attr_set(rules.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY));
  const auto report = [&](long number) {
    const scmp_arg_cmp sets_filter{0, SCMP_CMP_MASKED_EQ, UINT32_MAX, PR_SET_SECCOMP};
    require_zero(seccomp_rule_add_array(rules.get(), SCMP_ACT_NOTIFY, static_cast<int>(number),
                                        number == SYS_prctl ? 1 : 0, &sets_filter));
  };
  for (const WatchedCall& call : call_table()) report(call.number);
  for (long number = kernel::setxattrat; number <= last_future_call; ++number) report(number);
  const Descriptor file = make_memory_file("filter");
  require_zero(seccomp_export_bpf(rules.get(), file.get()));
  return read_file(fmt::format("/proc/self/fd/{}", file.get())).value_or("");
}

}  // namespace cordon
