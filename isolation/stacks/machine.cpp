#include "machine.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdint>

namespace cordon {
namespace {

#if defined(__x86_64__)

// mov $SYS_rt_sigreturn, %rax; syscall
constexpr std::array<std::uint8_t, 9> trampoline_code{0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
constexpr std::size_t saved_context_offset = offsetof(ucontext_t, uc_mcontext);

Registers to_registers(const user_regs_struct& from) {
  return {{from.rax, from.rdx, from.rcx, from.rbx, from.rsi, from.rdi, from.rbp, from.rsp, from.r8, from.r9, from.r10,
           from.r11, from.r12, from.r13, from.r14, from.r15},
          from.rip};
}

Registers to_registers(const mcontext_t& from) {
  constexpr std::array<int, general_register_count> slots{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                          REG_R12, REG_R13, REG_R14, REG_R15};
  const auto saved = [&](int slot) { return static_cast<Address>(from.gregs[slot]); };
  Registers registers{.instruction = saved(REG_RIP)};
  std::transform(slots.begin(), slots.end(), registers.general.begin(), saved);
  return registers;
}

using SavedVectors = user_fpregs_struct;

std::vector<VectorRegister> to_vectors(const SavedVectors& from) {
  const auto all = std::bit_cast<std::array<VectorRegister, 16>>(from.xmm_space);
  return {all.begin(), all.end()};
}

#else

// mov x8, #SYS_rt_sigreturn; svc #0
constexpr std::array<std::uint32_t, 2> trampoline_code{0xd2801168, 0xd4000001};
constexpr std::size_t saved_context_offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
constexpr std::size_t link_register = 30;

// user_regs_struct and mcontext_t name their fields alike.
template <typename Saved>
Registers to_registers(const Saved& from) {
  Registers registers{.instruction = from.pc};
  std::copy(std::begin(from.regs), std::end(from.regs), registers.general.begin());
  registers.general[link_register] &= address_bits;
  registers.general[stack_pointer_register] = from.sp;
  return registers;
}

using SavedVectors = user_fpsimd_struct;

std::vector<VectorRegister> to_vectors(const SavedVectors& from) {
  const auto all = std::bit_cast<std::array<VectorRegister, 32>>(from.vregs);
  return {all.begin(), all.end()};
}

#endif

}  // namespace

std::optional<Registers> registers_of(pid_t thread) {
  user_regs_struct saved{};
  iovec into{&saved, sizeof saved};
  if (ptrace(PTRACE_GETREGSET, thread, std::uintptr_t{NT_PRSTATUS}, &into) == -1) return std::nullopt;
  if (into.iov_len != sizeof saved) return std::nullopt;
  Registers registers = to_registers(saved);
  SavedVectors vectors{};
  into = {&vectors, sizeof vectors};
  if (ptrace(PTRACE_GETREGSET, thread, std::uintptr_t{NT_FPREGSET}, &into) == 0)
    registers.vectors = to_vectors(vectors);
  return registers;
}

std::optional<Registers> return_from_entry(Registers registers, [[maybe_unused]] ProcessMemory& memory) {
#if defined(__x86_64__)
  const auto return_address = memory.read<Address>(registers.stack_pointer());
  if (!return_address) return std::nullopt;
  registers.instruction = *return_address;
  registers.general[stack_pointer_register] += sizeof(Address);
#else
  registers.instruction = registers.general[link_register];
#endif
  return registers;
}

bool is_returning_from_clone([[maybe_unused]] const Registers& registers, [[maybe_unused]] ProcessMemory& memory) {
#if defined(__x86_64__)
  // mov $SYS_clone, %eax; syscall; and the same for clone3. The new thread, whose result is zero, has no caller.
  using Code = std::array<std::uint8_t, 7>;
  const auto code = memory.read<Code>(registers.instruction - sizeof(Code));
  return registers.general[0] != 0 && (code == Code{0xb8, 0x38, 0x00, 0x00, 0x00, 0x0f, 0x05} ||
                                       code == Code{0xb8, 0xb3, 0x01, 0x00, 0x00, 0x0f, 0x05});
#else
  return false;
#endif
}

bool is_signal_trampoline(Address instruction, ProcessMemory& memory) {
  return memory.read<std::remove_const_t<decltype(trampoline_code)>>(instruction) == trampoline_code;
}

std::optional<Registers> interrupted_registers(Address stack_pointer, ProcessMemory& memory) {
  const auto saved = memory.read<mcontext_t>(stack_pointer + saved_context_offset);
  if (!saved) return std::nullopt;
  Registers registers = to_registers(*saved);
#if defined(__x86_64__)
  if (const auto vectors = memory.read<SavedVectors>(std::bit_cast<Address>(saved->fpregs)))
    registers.vectors = to_vectors(*vectors);
#endif
  return registers;
}

std::optional<Registers> context_registers(Address context, ProcessMemory& memory) {
  const auto saved = memory.read<mcontext_t>(context);
  if (!saved) return std::nullopt;
  Registers registers = to_registers(*saved);
  registers.known = preserved_registers;
  return registers;
}

#if defined(__x86_64__)

bool is_in_epilogue(Address instruction, ProcessMemory& memory) {
  const auto code = memory.read<std::array<std::uint8_t, 2>>(instruction).value_or(std::array<std::uint8_t, 2>{});
  const auto is_pop = [](std::uint8_t byte) { return (byte & 0xf8) == 0x58; };
  return code[0] == 0xc3 || is_pop(code[0]) || (code[0] == 0x41 && is_pop(code[1]));  // ret, or pop
}

std::optional<Address> called_address(Address return_address, ProcessMemory& memory) {
  // Each of these instructions ends in a distance from its own end.
  const auto target_of = [&](Address end) {
    return end + static_cast<Address>(memory.read<std::int32_t>(end - 4).value_or(0));
  };
  if (memory.read<std::uint8_t>(return_address - 5) != 0xe8) return std::nullopt;
  const Address target = target_of(return_address);
  // An entry of the procedure linkage table: perhaps endbr64 and a prefix, then a jump through its slot.
  Address jump = target + (memory.read<std::uint32_t>(target) == 0xfa1e0ff3 ? 4 : 0);
  if (memory.read<std::uint8_t>(jump) == 0xf2) ++jump;
  return memory.read<std::uint16_t>(jump) == 0x25ff ? memory.read<Address>(target_of(jump + 6)) : target;
}

std::optional<Address> blocked_call_argument(const Registers& registers, ProcessMemory& memory) {
  constexpr unsigned rdi = 5;
  if (memory.read<std::uint16_t>(registers.instruction - 2) != 0x050f) return std::nullopt;  // syscall
  return registers.general[rdi];
}

#else

bool is_in_epilogue(Address instruction, ProcessMemory& memory) {
  return memory.read<std::uint32_t>(instruction) == 0xd65f03c0;  // ret
}

std::optional<Address> called_address(Address return_address, ProcessMemory& memory) {
  const std::uint32_t code = memory.read<std::uint32_t>(return_address - 4).value_or(0);
  if (code >> 26 != 0x25) return std::nullopt;  // bl, whose other bits are a distance in instructions
  return return_address - 4 + static_cast<Address>(static_cast<std::int32_t>(code << 6) >> 4);
}

// The kernel has already moved the thread back to its `svc`, for the restart.
std::optional<Address> blocked_call_argument(const Registers& registers, ProcessMemory& memory) {
  if (memory.read<std::uint32_t>(registers.instruction) != trampoline_code[1]) return std::nullopt;
  return registers.general[0];
}

#endif

}  // namespace cordon
