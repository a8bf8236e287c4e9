#include "isolation/inputs/call_restart.hpp"

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/user.h>

namespace cordon {

bool restart_interrupted_call([[maybe_unused]] int thread,
                              [[maybe_unused]] const std::function<bool(const PendingCall&)>& was_unheard) {
#ifdef __x86_64__
  // The kernel's own ERESTARTSYS and ERESTARTNOINTR.
  constexpr auto restarts_if_asked = static_cast<std::uint64_t>(-512);
  constexpr auto always_restarts = static_cast<std::uint64_t>(-513);
  user_regs_struct registers{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0 || registers.rax != restarts_if_asked) return false;
  const PendingCall call{thread,
                         watched_call(AUDIT_ARCH_X86_64, static_cast<long>(registers.orig_rax)),
                         {registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9}};
  registers.rax = always_restarts;
  return was_unheard(call) && ptrace(PTRACE_SETREGS, thread, nullptr, &registers) == 0;
#else
  return false;
#endif
}

}  // namespace cordon
