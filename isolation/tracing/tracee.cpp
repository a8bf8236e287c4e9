#include "isolation/tracing/tracee.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/text.hpp"

namespace cordon {

bool is_one_of(int signal, std::initializer_list<int> signals) {
  return std::find(signals.begin(), signals.end(), signal) != signals.end();
}

bool stops_process(int signal) { return is_one_of(signal, {SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU}); }

bool is_fault(int signal) { return is_one_of(signal, {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS}); }

std::uint64_t status_number(pid_t thread, std::string_view key, int base) {
  return number_after(read_file(fmt::format("/proc/{}/status", thread)).value_or(""), fmt::format("{}:", key), base);
}

bool is_caught_or_ignored(pid_t thread, int signal) {
  const std::uint64_t handled = status_number(thread, "SigCgt", 16) | status_number(thread, "SigIgn", 16);
  return ((handled >> (signal - 1)) & 1) != 0;
}

Fault fault_of(pid_t thread, int signal, const Position& position) {
  constexpr std::uint64_t frame_reach = 1 << 16;
  Fault fault = Fault::of_signal(signal);
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info);
  if (is_one_of(signal, {SIGSEGV, SIGBUS}) && info.si_code > 0 && info.si_code != SI_KERNEL) {
    const auto address = reinterpret_cast<std::uint64_t>(info.si_addr);
    fault.has_address = true;
    fault.address = address;
    fault.overflows_stack = address != position.instruction && address + frame_reach > position.stack_pointer &&
                            address < position.stack_pointer + frame_reach;
  }
  return fault;
}

std::string_view obstacle_to_tracing(pid_t process, const ProgramImage& image) {
  const std::string variables = read_file(fmt::format("/proc/{}/environ", process)).value_or("");
  if (image.checks_leaks() || holds(variables, "libasan.so") || holds(variables, "liblsan.so") ||
      holds(variables, "libclang_rt.asan")) {
    return "it checks for leaks";
  }
  const bool emulates = image.holds_text("VALGRIND_LAUNCHER") || image.holds_text("qemu: uncaught target signal");
  return emulates ? "it runs in an emulator" : "";
}

std::optional<SystemCall> entered_call_of(pid_t thread) {
  user_regs_struct saved{};
  iovec into{&saved, sizeof saved};
  if (ptrace(PTRACE_GETREGSET, thread, std::uintptr_t{NT_PRSTATUS}, &into) != 0) return std::nullopt;
#if defined(__x86_64__)
  return SystemCall{saved.orig_rax, {saved.rdi, saved.rsi, saved.rdx, saved.r10, saved.r8, saved.r9}};
#else
  return SystemCall{saved.regs[8],
                    {saved.regs[0], saved.regs[1], saved.regs[2], saved.regs[3], saved.regs[4], saved.regs[5]}};
#endif
}

void resume(pid_t thread, __ptrace_request request, long signal) {
  siginfo_t stop{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &stop) != 0) return;
  if (stop.si_signo != SIGTRAP || stop.si_code >> 8 != PTRACE_EVENT_EXIT) ptrace(request, thread, nullptr, signal);
}

bool is_kept_from_parent(pid_t thread) {
  const auto process = process_info(thread);
  return process && process->parent != getpid() && status_number(thread, "Tgid") == static_cast<std::uint64_t>(thread);
}

bool is_sent_from_outside(pid_t thread) {
  siginfo_t signal{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &signal) != 0 || signal.si_code != SI_USER) return false;
  // Zero means that the chain of parents has ended, or has left this namespace.
  for (pid_t sender = signal.si_pid; sender != 0;) {
    const auto process = sender == getpid() ? std::nullopt : process_info(sender);
    if (!process) return false;
    sender = process->parent;
  }
  return true;
}

}  // namespace cordon
