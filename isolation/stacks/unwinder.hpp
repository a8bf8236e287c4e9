// Follows a thread's calls outwards, giving one address for each frame.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "address_space.hpp"
#include "elf_file.hpp"
#include "machine.hpp"
#include "process_memory.hpp"

namespace cordon {

// A frame that a signal interrupted to run a handler.
struct Interruption {
  std::size_t frame = 0;
  Address stack_pointer = 0;
};

struct FrameState {
  Registers registers;
  bool is_caller = false;               // else it was interrupted, and its address is that of its next instruction
  std::optional<Address> caller_stack;  // the stack pointer before it was called, which DWARF calls the CFA
};

struct CallChain {
  // Innermost first. A caller's address lies within its call instruction, not after it.
  std::vector<Address> addresses;
  std::vector<Interruption> interruptions;
  std::map<std::size_t, FrameState> states;  // by frame; the middle of a very deep stack has none
};

// Keeps the unwind tables of a module for as long as processes map it at the same address.
class Unwinder {
 public:
  Unwinder();
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  // Must come before the process's threads are unwound.
  void report_modules(const AddressSpace& space);
  CallChain unwind(const Registers& registers, const AddressSpace& space, ProcessMemory& memory);

 private:
  class Walk;

  std::optional<ElfFile> own_program_;  // tells libdwfl the architecture
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Walk* walk_ = nullptr;  // for libdwfl's callbacks
};

}  // namespace cordon
