// What unwinding needs to know about x86-64 and AArch64.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <optional>

#include "process_memory.hpp"

namespace cordon {

#if defined(__x86_64__)
constexpr std::size_t general_register_count = 16;
constexpr unsigned stack_pointer_register = 7;
constexpr Address address_bits = ~Address{0};
#elif defined(__aarch64__)
constexpr std::size_t general_register_count = 32;
constexpr unsigned stack_pointer_register = 31;
// Pointer authentication signs a saved return address in the bits above these.
constexpr Address address_bits = (Address{1} << 48) - 1;
#else
#error "cordon reads stacks on x86-64 and AArch64 only"
#endif

struct Registers {
  std::array<Address, general_register_count> general{};  // by DWARF number
  Address instruction = 0;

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

}  // namespace cordon
