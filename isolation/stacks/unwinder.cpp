#include "unwinder.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace cordon {
namespace {

// A damaged stack can form a loop. A valid one of 8 MB has at most a quarter of this many frames.
constexpr std::size_t most_frames = std::size_t{1} << 21;

// The frames at each end of a stack whose registers are kept.
constexpr std::size_t states_kept = 512;

// libdwfl sees one thread, whose registers change from walk to walk.
constexpr pid_t only_thread = 1;

constexpr Dwfl_Callbacks module_callbacks{
    .find_elf =
        [](Dwfl_Module*, void** module, const char*, Dwarf_Addr, char**, Elf** elf) {
          *elf = static_cast<const Module*>(*module)->file().share();
          return -1;
        },
    .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                         char**) { return -1; },
};

}  // namespace

// libdwfl follows ordinary calls. It is started afresh beyond a signal frame, where it would take a null
// instruction pointer for the end of the stack, and beyond a call to nowhere, whose caller it would skip.
class Unwinder::Walk {
 public:
  static const Dwfl_Thread_Callbacks callbacks;

  Walk(const AddressSpace& space, ProcessMemory& memory) : space_(space), memory_(memory) {}

  CallChain run(Dwfl* session, const Registers& registers) {
    std::optional<Registers> next = registers;
    while (next && chain_.addresses.size() < most_frames) {
      if (space_.code_at(next->instruction) == nullptr || is_returning_from_clone(*next, memory_)) {
        next = leave_frameless_call(*next);
      }
      if (!next) break;
      follow_calls(session, *next);
      next = signal_frame_ ? interrupted_registers(*signal_frame_, memory_) : std::nullopt;
      if (next) chain_.interruptions.push_back({chain_.addresses.size(), next->stack_pointer()});
    }
    return std::move(chain_);
  }

 private:
  static Walk& current(void* unwinder) { return *static_cast<Unwinder*>(unwinder)->walk_; }

  std::optional<Registers> leave_frameless_call(const Registers& registers) {
    chain_.addresses.push_back(registers.instruction);
    auto caller = return_from_entry(registers, memory_);
    if (!caller || space_.code_at(caller->instruction - 1) == nullptr) return std::nullopt;
    --caller->instruction;
    return caller;
  }

  void follow_calls(Dwfl* session, const Registers& start) {
    start_ = start;
    state_ = {start};
    previous_.reset();
    signal_frame_.reset();
    // Some stacks end in an error even when they are whole, so the result says nothing.
    dwfl_getthread_frames(
        session, only_thread,
        [](Dwfl_Frame* frame, void* walk) -> int {
          return static_cast<Walk*>(walk)->take(frame) ? DWARF_CB_OK : DWARF_CB_ABORT;
        },
        this);
  }

  // Returns whether to go on to the frame's caller.
  bool take(Dwfl_Frame* frame) {
    Dwarf_Addr instruction = 0;
    Dwarf_Word stack_pointer = 0;
    if (!dwfl_frame_pc(frame, &instruction, nullptr)) return false;
    if (dwfl_frame_reg(frame, stack_pointer_register, &stack_pointer) == 0 && previous_) {
      chain_.states.rbegin()->second.caller_stack = stack_pointer;
    }

    if (is_signal_trampoline(instruction, memory_)) {
      chain_.addresses.push_back(instruction);
      signal_frame_ = stack_pointer;
      return false;
    }
    const Address address = previous_ ? instruction - 1 : instruction;
    const std::pair position(instruction, stack_pointer);
    if (space_.code_at(address) == nullptr || position == previous_) return false;
    if (previous_) step_out(frame, instruction);
    previous_ = position;
    const std::size_t index = chain_.addresses.size();
    chain_.addresses.push_back(address);
    chain_.states.emplace_hint(chain_.states.end(), index, state_);
    if (index >= 2 * states_kept) chain_.states.erase(index - states_kept);
    return chain_.addresses.size() < most_frames;
  }

  // Makes `state_` that of the caller. The registers that a call need not preserve stay as the callee has them.
  void step_out(Dwfl_Frame* caller, Address return_address) {
    Registers& registers = state_.registers;
    std::uint32_t found = 0;
    for (unsigned number = 0; number < general_register_count; ++number) {
      Dwarf_Word value = 0;
      if ((preserved_registers >> number & 1) == 0 || dwfl_frame_reg(caller, number, &value) != 0) continue;
      registers.general.at(number) = value;
      found |= 1U << number;
    }
#if defined(__x86_64__)
    // Most releases of libdwfl take rax for a preserved register in place of rbx, and lose an rbx that was not saved.
    constexpr std::uint32_t rbx = 1U << 3;
    if ((found | rbx) == preserved_registers) found |= registers.known & rbx;
#else
    registers.vectors.clear();  // a callee may have saved some, and libdwfl does not restore them
#endif
    registers.known = found | (registers.known & ~preserved_registers);
    registers.instruction = return_address;
    state_.is_caller = true;
  }

  const AddressSpace& space_;
  ProcessMemory& memory_;
  CallChain chain_;
  Registers start_;
  FrameState state_;
  std::optional<std::pair<Address, Address>> previous_;
  std::optional<Address> signal_frame_;
};

const Dwfl_Thread_Callbacks Unwinder::Walk::callbacks{
    .next_thread = [](Dwfl*, void*, void**) { return pid_t{0}; },
    .get_thread =
        [](Dwfl*, pid_t, void* unwinder, void** thread_argument) {
          *thread_argument = unwinder;
          return true;
        },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* result, void* unwinder) {
          const Walk& walk = current(unwinder);
          const auto word = walk.memory_.read<Dwarf_Word>(address);
          const bool is_signed_address = word > address_bits && walk.space_.code_at(*word & address_bits) != nullptr;
          if (word) *result = is_signed_address ? *word & address_bits : *word;
          return word.has_value();
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* unwinder) {
          const Registers& start = current(unwinder).start_;
          dwfl_thread_state_register_pc(thread, start.instruction);
#if defined(__x86_64__)
          // Here the instruction pointer has a DWARF number too, which the rule for PLT entries reads.
          if (!dwfl_thread_state_registers(thread, general_register_count, 1, &start.instruction)) return false;
#endif
          return dwfl_thread_state_registers(thread, 0, general_register_count, start.general.data());
        },
};

Unwinder::Unwinder()
    : own_program_(ElfFile::open("/proc/self/exe")), session_(dwfl_begin(&module_callbacks), dwfl_end) {
  if (!own_program_) throw std::runtime_error("preparing to read stacks: cannot read /proc/self/exe");
  if (!session_ || !dwfl_attach_state(session_.get(), own_program_->get(), only_thread, &Walk::callbacks, this)) {
    throw std::runtime_error(fmt::format("preparing to read stacks: {}", dwfl_errmsg(-1)));
  }
}

void Unwinder::report_modules(const AddressSpace& space) {
  dwfl_report_begin(session_.get());
  for (auto mapping = space.code.begin(); mapping != space.code.end(); ++mapping) {
    if (!mapping->module) continue;
    // Changing the protection of a page splits a module's code into several mappings.
    const auto next = std::next(mapping);
    if (next != space.code.end() && next->module == mapping->module && next->bias == mapping->bias) continue;
    Dwfl_Module* reported = dwfl_report_module(session_.get(), mapping->module->identity().c_str(),
                                               mapping->bias + mapping->module->file().first_address(), mapping->end);
    if (reported == nullptr) continue;
    void** module = nullptr;
    dwfl_module_info(reported, &module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *module = mapping->module.get();
  }
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

CallChain Unwinder::unwind(const Registers& registers, const AddressSpace& space, ProcessMemory& memory) {
  Walk walk(space, memory);
  walk_ = &walk;
  CallChain chain = walk.run(session_.get(), registers);
  walk_ = nullptr;
  return chain;
}

}  // namespace cordon
