// Forks the started program once for each case, one child at a time.
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "preload/preload.hpp"

// glibc's own, whatever the program has put in their place.
extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(readability-identifier-naming)
extern "C" void __libc_free(void* block);          // NOLINT(readability-identifier-naming)

namespace cordon::preload {
namespace {

using journal::Order;
using Event = journal::ServerEvent;

// The server runs no exit handler: the program's state belongs to its children.
[[noreturn]] void vanish() {
  for (;;) syscall(SYS_exit_group, 0);
}

Order next_order(int socket) {
  Order order{};
  if (syscall(SYS_read, socket, &order, sizeof order) != sizeof order) vanish();
  return order;
}

void tell(int socket, Event event) {
  if (syscall(SYS_write, socket, &event, sizeof event) != sizeof event) vanish();
}

// Also reaps the case's orphans, which this process adopts.
Event await_end(pid_t child) {
  int status = 0;
  rusage used{};
  for (long ended = 0; ended != child;) {
    ended = syscall(SYS_wait4, -1, &status, __WALL, &used);
    if (ended < 0 && errno != EINTR) vanish();
  }
  long orphan = 1;
  while (orphan > 0) orphan = syscall(SYS_wait4, -1, nullptr, __WALL | WNOHANG, nullptr);
  return {Event::Kind::ended, orphan == 0, status, journal::usage_from(used)};
}

// glibc merges and sorts freed blocks only at a later call. Each child would do that for the whole start-up,
// and copy every page that holds one.
void settle_heap() {
  constexpr std::size_t sorted_per_call = 10'000;
  constexpr std::size_t large_block = 100'000;
  malloc_trim(0);
#if __GLIBC_PREREQ(2, 33)
  const std::size_t free_blocks = mallinfo2().ordblks;
#else
  const auto free_blocks = static_cast<std::size_t>(mallinfo().ordblks);
#endif
  for (std::size_t calls = free_blocks / sorted_per_call + 1; calls > 0; --calls)
    __libc_free(__libc_malloc(large_block));
}

// The cases share the server's process group, so signals that they sent to the group are pending in the server.
void discard_pending(const sigset_t& signals) {
  const timespec no_wait{};
  while (syscall(SYS_rt_sigtimedwait, &signals, nullptr, &no_wait, NSIG / 8) > 0) continue;
}

bool is_hung_up(int socket) {
  pollfd polled{socket, 0, 0};
  const timespec no_wait{};
  return syscall(SYS_ppoll, &polled, 1, &no_wait, nullptr, 0) > 0;
}

void reenter_folder() {
  std::array<char, PATH_MAX> path;
  if (syscall(SYS_getcwd, path.data(), path.size()) < 0 || syscall(SYS_chdir, path.data()) != 0) abort();
}

// What _Fork does, for a glibc before 2.34. The kernel puts the child's id where libc keeps the thread's own.
pid_t fork_without_handlers() {
  void* own_id = nullptr;
  if (prctl(PR_GET_TID_ADDRESS, &own_id, 0, 0, 0) != 0 || own_id == nullptr) return fork();
  void* robust_list = nullptr;
  std::size_t size = 0;
  syscall(SYS_get_robust_list, 0, &robust_list, &size);
  // x86-64 takes the address as its fourth argument, and AArch64 as its fifth.
  const long child =
      syscall(SYS_clone, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD, nullptr, nullptr, own_id, own_id);
  if (child == 0) syscall(SYS_set_robust_list, robust_list, size);
  return static_cast<pid_t>(child);
}

using Fork = pid_t();

// The program's own fork handlers must not run, as they would not after an exec; a sanitizer's must.
Fork* quiet_fork() {
  if (shared->settings.sanitized) return fork;
  auto* const libcs_own = reinterpret_cast<Fork*>(dlsym(RTLD_NEXT, "_Fork"));
  if (libcs_own == nullptr) dlerror();  // or the program would find the error
  return libcs_own != nullptr ? libcs_own : fork_without_handlers;
}

}  // namespace

bool serve_forks() {
  const int saved_errno = errno;
  const int socket = shared->settings.server_socket;
  sigset_t all;
  sigset_t program_mask;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &program_mask);
  syscall(SYS_getppid, journal::own_call_mark);

  Order order = shared->state.released == 0 ? next_order(socket) : Order::run_in_place;
  if (order == Order::fork) {
    const struct sigaction default_action {};
    struct sigaction program_action {};
    sigaction(SIGCHLD, &default_action, &program_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    Fork* const fork_quietly = quiet_fork();
    if (!shared->settings.sanitized) settle_heap();
    for (unsigned forks = 1; order == Order::fork; ++forks) {
      if (!shared->settings.sanitized && forks >= 4 && std::has_single_bit(forks)) ask_for_bindings();
      const pid_t child = fork_quietly();
      if (child == 0) break;
      if (child < 0) {
        tell(socket, {Event::Kind::fork_failed, false, errno});
      } else {
        tell(socket, {Event::Kind::forked, false, child});
        tell(socket, await_end(child));
      }
      adopt_bindings();
      order = next_order(socket);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0);
    if (order != Order::fork) discard_pending(all);
    claim_journal();
    sigaction(SIGCHLD, &program_action, nullptr);
    while (shared->state.released == 0) {
      await_change(shared->state.released, 0, 1000);
      // An executor closes the socket before it has released a child only if it has died.
      const bool is_orphaned = order == Order::fork && shared->state.released == 0 && is_hung_up(socket);
      if (is_orphaned && shared->state.released == 0) vanish();
    }
    if (shared->settings.reenters_folder) reenter_folder();
  }
  if (shared->settings.has_case_environment)
    apply_environment(shared->environment.bytes.data(), shared->environment.size);
  syscall(SYS_close, socket);
  sigprocmask(SIG_SETMASK, &program_mask, nullptr);
  errno = saved_errno;
  return order == Order::fork;
}

// The client library calls this once it knows its cases.
CORDON_INTERPOSE void cordon_fork_here() {
  if (shared != nullptr && shared->settings.fork_point == journal::ForkPoint::marked_by_program && owns_journal()) {
    serve_forks();
  }
}

}  // namespace cordon::preload
