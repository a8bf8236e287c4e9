#include "isolation/tracing/alarm_query.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <csignal>

#include "isolation/stacks/machine.hpp"
#include "isolation/tracing/halted_threads.hpp"
#include "isolation/tracing/tracee.hpp"

namespace cordon {
namespace {

constexpr int interrupt_stop = SIGTRAP | PTRACE_EVENT_STOP << 8;
constexpr int call_stop = SIGTRAP | 0x80;
// Below the stack pointer, past the 128 bytes that a function may use there.
constexpr Address answer_distance = 256;

bool move_registers(__ptrace_request request, pid_t thread, user_regs_struct& registers) {
  iovec place{&registers, sizeof registers};
  return ptrace(request, thread, std::uintptr_t{NT_PRSTATUS}, &place) == 0;
}

bool is_in_stop(pid_t thread, int kind) {
  siginfo_t stop{};
  return ptrace(PTRACE_GETSIGINFO, thread, nullptr, &stop) == 0 && stop.si_signo == SIGTRAP && stop.si_code == kind;
}

bool run_to_call_stop(pid_t thread) {
  return ptrace(PTRACE_SYSCALL, thread, nullptr, nullptr) == 0 && await_stop(thread) && is_in_stop(thread, call_stop);
}

// The registers with which the interrupted instruction calls getitimer instead.
user_regs_struct asking_for_alarm(user_regs_struct registers, Address answer) {
#if defined(__x86_64__)
  registers.rip -= 2;
  registers.orig_rax = UINT64_MAX;  // or the kernel would restart the interrupted call
  registers.rax = SYS_getitimer;
  registers.rdi = ITIMER_REAL;
  registers.rsi = answer;
#else
  registers.regs[8] = SYS_getitimer;
  registers.regs[0] = ITIMER_REAL;
  registers.regs[1] = answer;
#endif
  return registers;
}

// Linux counts a thread's filters from 5.9 on.
bool has_own_filter(pid_t thread, std::uint64_t known_filters) {
  if (status_number(thread, "Seccomp") == 0) return false;
  const std::uint64_t filters = status_number(thread, "Seccomp_filters");
  return filters == 0 || filters > status_number(getpid(), "Seccomp_filters") + known_filters;
}

bool has_pending_signal(pid_t thread) {
  return (status_number(thread, "SigPnd", 16) | status_number(thread, "ShdPnd", 16)) != 0;
}

}  // namespace

std::optional<bool> has_alarm(pid_t thread, std::uint64_t known_filters) {
  if (has_own_filter(thread, known_filters)) return std::nullopt;
  const HaltedThreads halted({&thread, 1});
  const std::optional<Registers> registers = registers_of(thread);
  ProcessMemory code(thread);
  user_regs_struct saved{};
  if (!registers || !is_in_stop(thread, interrupt_stop) || !blocked_call_argument(*registers, code) ||
      !move_registers(PTRACE_GETREGSET, thread, saved)) {
    return std::nullopt;
  }
  const Address answer = (registers->stack_pointer() - answer_distance) & ~Address{15};
  user_regs_struct asking = asking_for_alarm(saved, answer);
  // The call stops as it is entered, and as it is left.
  const bool has_called =
      move_registers(PTRACE_SETREGSET, thread, asking) && run_to_call_stop(thread) && run_to_call_stop(thread);
  const bool has_succeeded = has_called && registers_of(thread).value_or(*registers).general[0] == 0;
  const auto timer = has_succeeded ? ProcessMemory(thread).read<itimerval>(answer) : std::nullopt;

  move_registers(PTRACE_SETREGSET, thread, saved);
  if (has_called) {
    // The kernel restarts a call only on its way out of a stop like the first.
    ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    ptrace(PTRACE_CONT, thread, nullptr, nullptr);
    await_stop(thread);
  }
  // An alarm that has only just gone off is no longer set.
  if (!timer || has_pending_signal(thread)) return std::nullopt;
  return timerisset(&timer->it_value) || timerisset(&timer->it_interval);
}

}  // namespace cordon
