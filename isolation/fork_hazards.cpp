#include "isolation/fork_hazards.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/text.hpp"
#include "protocol/kernel.hpp"

namespace cordon {
namespace {

constexpr std::string_view changes_files = "creates or changes files";
constexpr std::string_view starts_others = "starts a thread or a process";
constexpr std::string_view sets_timer = "sets a timer";
constexpr std::string_view sets_uninherited = "sets state that a fork does not inherit";

std::string_view hazard_of_open(std::uint64_t flags) {
  return (flags & (O_WRONLY | O_RDWR | O_CREAT)) != 0 ? changes_files : "";
}

// The calls that newer architectures leave out.
std::string_view hazard_of_old_call([[maybe_unused]] const SystemCall& call) {
#ifdef SYS_open
  switch (call.number) {
    case SYS_open: return hazard_of_open(call.arguments[1]);
    case SYS_chmod:
    case SYS_creat:
    case SYS_link:
    case SYS_mkdir:
    case SYS_mknod:
    case SYS_rename:
    case SYS_rmdir:
    case SYS_symlink:
    case SYS_unlink: return changes_files;
    case SYS_fork:
    case SYS_vfork: return starts_others;
    case SYS_alarm: return sets_timer;
    default: break;
  }
#endif
  return {};
}

// For a function that has not touched the stack.
std::uint64_t return_address_of(pid_t thread) {
  user_regs_struct saved{};
  iovec into{&saved, sizeof saved};
  if (ptrace(PTRACE_GETREGSET, thread, std::uintptr_t{NT_PRSTATUS}, &into) != 0) return 0;
#if defined(__x86_64__)
  return static_cast<std::uint64_t>(ptrace(PTRACE_PEEKDATA, thread, saved.rsp, nullptr));
#else
  return saved.regs[30];
#endif
}

}  // namespace

bool is_called_by_libcxx(pid_t thread) {
  const std::uint64_t caller = return_address_of(thread);
  std::istringstream lines(read_file(fmt::format("/proc/{}/maps", thread)).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::size_t dash = 0;
    if (holds(line, "/libc++abi.so") && std::stoull(line, &dash, 16) <= caller &&
        caller < std::stoull(line.substr(dash + 1), nullptr, 16)) {
      return true;
    }
  }
  return false;
}

std::string_view hazard_of(const SystemCall& call, bool sanitized) {
  const auto& arguments = call.arguments;
  switch (call.number) {
    case SYS_openat: return hazard_of_open(arguments[2]);
    case SYS_fchmodat:
    case SYS_linkat:
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_symlinkat:
    case SYS_truncate:
    case SYS_unlinkat: return changes_files;
    case SYS_clone:
    case kernel::clone3: return starts_others;
    case SYS_setitimer:
    case SYS_timer_create: return sets_timer;
    case SYS_bind:
    case SYS_connect:
    case SYS_mq_open:
    case SYS_msgget:
    case SYS_semget:
    case SYS_shmget: return "uses a socket or shares a kernel object";
    case SYS_dup3:
#ifdef SYS_dup2
    case SYS_dup2:
#endif
      return arguments[1] <= STDERR_FILENO ? "redirects a standard stream" : "";
    case SYS_io_setup:
    case SYS_mlock:
    case SYS_mlockall:
    case SYS_seccomp:
    case SYS_setpgid:
    case SYS_setsid:
    case SYS_setresuid:
    case SYS_setuid:
    case SYS_unshare: return sets_uninherited;
    case SYS_prctl:
      return arguments[0] == PR_SET_PDEATHSIG || arguments[0] == PR_SET_CHILD_SUBREAPER ||
                     arguments[0] == PR_SET_SECCOMP
                 ? sets_uninherited
                 : "";
    case SYS_madvise: return arguments[2] == MADV_DONTFORK || arguments[2] == MADV_WIPEONFORK ? sets_uninherited : "";
    // A sanitizer reads the process id for its own use, and copes with a fork.
    case SYS_getpid:
    case SYS_gettid: return sanitized ? "" : "reads its process id, and may keep it";
    // Every process's malloc draws one random word in this way.
    case SYS_getrandom:
      return sanitized || (arguments[1] == sizeof(long) && arguments[2] == GRND_NONBLOCK) ? "" : "draws a random seed";
    default: return hazard_of_old_call(call);
  }
}

std::string_view hazard_held_by(pid_t process, std::span<const int> allowed, std::string_view allowed_mapping) {
  for (const int descriptor : numbered_entries(fmt::format("/proc/{}/fd", process))) {
    if (descriptor > STDERR_FILENO && std::find(allowed.begin(), allowed.end(), descriptor) == allowed.end()) {
      return "leaves a file open";
    }
  }
  const auto maps = read_file(fmt::format("/proc/{}/maps", process));
  if (!maps) return "cannot be inspected";
  std::istringstream lines(*maps);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view permissions = std::string_view(line).substr(line.find(' ') + 1, 4);
    // glibc maps its table of character sets shared, to read it.
    const bool harmless = holds(line, allowed_mapping) || line.ends_with("gconv-modules.cache");
    if (permissions.ends_with('s') && !harmless) return "maps shared memory";
  }
  return {};
}

}  // namespace cordon
