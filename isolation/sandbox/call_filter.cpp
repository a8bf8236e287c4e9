#include "isolation/sandbox/call_filter.hpp"

#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <system_error>

namespace cordon {
namespace {

constexpr std::array refused_calls{
    // Mounts and namespaces.
    "chroot", "fsconfig", "fsmount", "fsopen", "fspick", "mount", "mount_setattr", "move_mount", "open_by_handle_at",
    "open_tree", "pivot_root", "setns", "umount", "umount2",
    // The kernel and the machine.
    "acct", "bpf", "delete_module", "finit_module", "init_module", "ioperm", "iopl", "kexec_file_load", "kexec_load",
    "quotactl", "reboot", "swapoff", "swapon", "syslog", "vhangup",
    // Its clock and its name.
    "clock_settime", "clock_settime64", "setdomainname", "sethostname", "settimeofday",
    // The session's keys.
    "add_key", "keyctl", "request_key"};

void require(int result, const std::string& doing) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), doing);
}

// The kernel ignores the upper half of an int.
scmp_arg_cmp has_bits(unsigned argument, std::uint32_t mask, std::uint32_t bits) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, bits};
}

scmp_arg_cmp equals(unsigned argument, std::uint32_t value) { return has_bits(argument, UINT32_MAX, value); }

}  // namespace

bool CallFilter::is_available() {
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr, 0, 0) != 0 && errno == EFAULT;
}

CallFilter::CallFilter(bool shares_process_ids) : rules_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
  if (!rules_) throw std::bad_alloc();
  const auto refuse = [&](const char* call, std::uint16_t error, std::initializer_list<scmp_arg_cmp> when = {}) {
    require(seccomp_rule_add_array(rules_.get(), SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(call),
                                   static_cast<unsigned>(when.size()), when.begin()),
            std::string("filtering ") + call);
  };
  // These sockets reach a virtual machine's host. The rule comes first because 32-bit x86 cannot express it.
  refuse("socket", EAFNOSUPPORT, {equals(0, AF_VSOCK)});
  const bool is_x86 = seccomp_arch_native() == SCMP_ARCH_X86_64;
  require(seccomp_arch_add(rules_.get(), is_x86 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM), "filtering 32-bit calls");
  require(seccomp_attr_set(rules_.get(), SCMP_FLTATR_API_SYSRAWRC, 1), "setting up seccomp");

  for (const char* const call : refused_calls) refuse(call, EPERM);
  for (const char* const call : {"clone", "unshare"}) refuse(call, EPERM, {has_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  // A filter cannot read clone3's flags. On ENOSYS, libc falls back to clone.
  refuse("clone3", ENOSYS);
  refuse("ioctl", EPERM, {equals(1, TIOCSTI)});
  refuse("ioctl", EPERM, {equals(1, TIOCLINUX)});
  if (shares_process_ids) refuse("kill", EPERM, {equals(0, UINT32_MAX)});
}

bool CallFilter::enforce() const {
  const int result = seccomp_load(rules_.get());
  errno = -result;
  return result == 0;
}

}  // namespace cordon
