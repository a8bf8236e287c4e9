// What reading a stack needs to know about x86-64 and AArch64.
#pragma once

#include <elf.h>
#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "process_memory.hpp"

namespace cordon {

#if defined(__x86_64__)
constexpr std::uint16_t elf_machine = EM_X86_64;
constexpr std::size_t general_register_count = 16;
constexpr unsigned stack_pointer_register = 7;
constexpr unsigned first_vector_register = 17;
// rbx, rbp, rsp and r12 to r15, as bits by DWARF number.
constexpr std::uint32_t preserved_registers = 0xf0c8;
constexpr Address address_bits = ~Address{0};
#elif defined(__aarch64__)
constexpr std::uint16_t elf_machine = EM_AARCH64;
constexpr std::size_t general_register_count = 32;
constexpr unsigned stack_pointer_register = 31;
constexpr unsigned first_vector_register = 64;
// x19 to x29 and sp.
constexpr std::uint32_t preserved_registers = 0xbff8'0000;
// Pointer authentication signs a saved return address in the bits above these.
constexpr Address address_bits = (Address{1} << 48) - 1;
#else
#error "cordon reads stacks on x86-64 and AArch64 only"
#endif

using VectorRegister = std::array<std::byte, 16>;

struct Registers {
  std::array<Address, general_register_count> general{};  // by DWARF number
  Address instruction = 0;
  std::uint32_t known = UINT32_MAX;     // a bit for each general register
  std::vector<VectorRegister> vectors;  // none where they are lost

  [[nodiscard]] Address stack_pointer() const { return general[stack_pointer_register]; }
};

// Nothing unless the thread is in a ptrace stop of the caller and runs 64-bit code.
std::optional<Registers> registers_of(pid_t thread);

// The state that a return would give, for a function that has not yet run any instruction.
std::optional<Registers> return_from_entry(Registers registers, ProcessMemory& memory);

// glibc's unwind tables leave out the place where a thread that has started another stops.
bool is_returning_from_clone(const Registers& registers, ProcessMemory& memory);

// Whether this is the code that signal handlers return to.
bool is_signal_trampoline(Address instruction, ProcessMemory& memory);

// The state that the kernel saved before it ran a handler, given the trampoline's stack pointer.
std::optional<Registers> interrupted_registers(Address stack_pointer, ProcessMemory& memory);

// The state that getcontext has saved in an mcontext_t.
std::optional<Registers> context_registers(Address context, ProcessMemory& memory);

// Whether the function has begun to give up its frame.
bool is_in_epilogue(Address instruction, ProcessMemory& memory);

// Where the call that returns to this address went. Nothing for a call through a pointer.
std::optional<Address> called_address(Address return_address, ProcessMemory& memory);

// For a thread that was interrupted in a system call: that call's first argument.
std::optional<Address> blocked_call_argument(const Registers& registers, ProcessMemory& memory);

}  // namespace cordon
