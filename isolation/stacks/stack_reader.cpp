#include "stack_reader.hpp"

#include <algorithm>

#include "address_space.hpp"
#include "awaited_lock.hpp"
#include "fold.hpp"
#include "machine.hpp"
#include "protocol/frames.hpp"
#include "saved_stack.hpp"
#include "unflushed.hpp"
#include "unwinder.hpp"
#include "values/frame_values.hpp"
#include "values/lock_names.hpp"

namespace cordon {
namespace {

// The kernel moves the instruction pointer by one instruction when it restarts or abandons a system call.
constexpr Address system_call_size = 4;

std::optional<std::size_t> faulting_frame(const CallChain& chain, const Position& fault) {
  for (const Interruption& interruption : chain.interruptions) {
    if (interruption.stack_pointer != fault.stack_pointer || interruption.frame >= chain.addresses.size()) continue;
    const auto [low, high] = std::minmax(chain.addresses[interruption.frame], fault.instruction);
    if (high - low <= system_call_size) return interruption.frame;
  }
  return std::nullopt;
}

struct FoldedStack {
  std::vector<Frame> frames;
  std::vector<FrameOrigin> origins;
};

// Leaves out the addresses before `first`.
FoldedStack folded(std::span<const Address> addresses, std::size_t first, const auto& frames_at) {
  FoldedStack stack;
  std::vector<Frame>& frames = stack.frames;
  for (const FrameRun& run : fold_stack(addresses.subspan(first))) {
    const std::size_t before = frames.size();
    for (std::size_t index = first + run.first; index < first + run.first + run.length; ++index) {
      for (std::size_t inlined = 0; Frame & frame : frames_at(addresses[index])) {
        frames.push_back(std::move(frame));
        stack.origins.push_back({index, inlined++});
      }
    }
    if (run.repeats > 1) {
      frames.back().cycle = static_cast<std::uint32_t>(frames.size() - before);
      frames.back().repeats = static_cast<std::uint32_t>(run.repeats);
    }
    frames.back().omitted_after = static_cast<std::uint32_t>(run.omitted_after);
  }
  return stack;
}

FoldedStack folded(const CallChain& chain, std::size_t first, const AddressSpace& space) {
  return folded(chain.addresses, first, [&](Address address) { return space.frames_at(address); });
}

// A lock may be a variable of any thread, such as the one that started its waiters.
void name_locks(std::span<ThreadFrames> threads, std::span<const LocatedVariable> variables, const AddressSpace& space,
                const MemoryView& memory) {
  std::map<Address, std::string> names;
  for (ThreadFrames& thread : threads) {
    if (thread.awaited.address == 0) continue;
    const auto [known, is_new] = names.try_emplace(thread.awaited.address);
    if (is_new) known->second = name_of_lock(thread.awaited.address, variables, space, memory);
    thread.awaited.name = known->second;
  }
}

}  // namespace

std::optional<Position> position_of(pid_t thread) {
  const auto registers = registers_of(thread);
  if (!registers) return std::nullopt;
  return Position{registers->instruction, registers->stack_pointer()};
}

StackReader::StackReader() : modules_(std::make_unique<ModuleCache>()), unwinder_(std::make_unique<Unwinder>()) {}

StackReader::~StackReader() = default;

void StackReader::set_values(bool wanted, std::span<const std::string> variables) {
  reads_values_ = wanted;
  variables_.assign(variables.begin(), variables.end());
}

std::vector<ThreadFrames> StackReader::read(std::span<const StoppedThread> threads) {
  std::vector<ThreadFrames> results(threads.size());
  const auto living =
      std::ranges::find_if(threads, [](const StoppedThread& thread) { return position_of(thread.id).has_value(); });
  if (living == threads.end()) return results;
  const AddressSpace space = modules_->address_space_of(living->id);
  unwinder_->report_modules(space);
  ProcessMemory memory(living->id);
  FrameValues values(variables_);
  std::vector<LocatedVariable> all_variables;
  for (std::size_t index = 0; index < threads.size(); ++index) {
    const auto registers = registers_of(threads[index].id);
    if (!registers) continue;
    const CallChain chain = unwinder_->unwind(*registers, space, memory);
    const auto fault = threads[index].fault ? faulting_frame(chain, *threads[index].fault) : std::nullopt;
    FoldedStack stack = folded(chain, fault.value_or(0), space);
    const Locator locator(space, chain, memory);
    const auto variables = locate_own_variables(locator, stack.frames, stack.origins);
    if (reads_values_) values.add(variables, locator.memory(), stack.frames);
    for (const auto& of_frame : variables) all_variables.insert(all_variables.end(), of_frame.begin(), of_frame.end());
    const AwaitedLock awaited = fault ? AwaitedLock() : awaited_lock_of(*registers, stack.frames, memory);
    results[index] = {std::move(stack.frames), fault.has_value(), awaited};
  }
  name_locks(results, all_variables, space, view_of(memory));
  return results;
}

std::shared_ptr<SavedStack> StackReader::save(pid_t process, std::uint64_t context) {
  if (!reads_values_) return nullptr;
  ProcessMemory memory(process);
  const auto registers = context_registers(context, memory);
  if (!registers) return nullptr;
  auto stack = std::make_shared<SavedStack>(SavedStack{process, mappings_of(process), std::move(memory), *registers});
  stack->copy_reachable_memory();
  return stack;
}

std::vector<Frame> StackReader::read(SavedStack& stack) {
  const AddressSpace space = modules_->address_space_of(stack.process, stack.mappings);
  unwinder_->report_modules(space);
  const CallChain chain = unwinder_->unwind(stack.registers, space, stack.memory);
  FoldedStack result = folded(chain, 0, space);
  const Locator locator(space, chain, stack.memory);
  FrameValues(variables_)
      .add(locate_own_variables(locator, result.frames, result.origins), locator.memory(), result.frames);
  return std::move(result.frames);
}

std::vector<Frame> StackReader::describe(std::span<const CodePlace> calls) {
  // Equal calls get the same number, so that recursion folds.
  std::vector<Address> numbers;
  numbers.reserve(calls.size());
  std::map<std::string, std::shared_ptr<Module>> modules;
  for (const CodePlace& call : calls) {
    if (!modules.contains(call.module)) modules[call.module] = modules_->module_at(call.module);
    numbers.push_back(static_cast<Address>(std::find(calls.begin(), calls.end(), call) - calls.begin()));
  }
  modules_->drop_unused();
  const auto frames_at = [&](Address number) -> std::vector<Frame> {
    const CodePlace& call = calls[number];
    if (const auto& module = modules[call.module]) return module->frames_at(call.offset);
    return {Frame{.module = call.module, .offset = call.offset}};
  };
  return folded(numbers, 0, frames_at).frames;
}

UnflushedOutput StackReader::read_unflushed(pid_t stopped_thread) {
  ProcessMemory memory(stopped_thread);
  return read_stream_buffers(modules_->address_space_of(stopped_thread), memory);
}

// Each reading has frames of its own above the project's, such as a sanitizer's or the preload's.
void copy_values(std::span<const Frame> from, std::span<Frame> to) {
  const std::vector<bool> own_in_from = own_frames(from);
  const std::vector<bool> own_in_to = own_frames(to);
  for (std::size_t source = 0, target = 0;; ++source, ++target) {
    while (source < from.size() && !own_in_from[source]) ++source;
    while (target < to.size() && !own_in_to[target]) ++target;
    if (source == from.size() || target == to.size() || from[source].function != to[target].function) return;
    // A sanitizer may name the instruction before a faulting one, which can be on another line.
    if (std::max(from[source].offset, to[target].offset) - std::min(from[source].offset, to[target].offset) >
        system_call_size)
      return;
    to[target].values = from[source].values;
  }
}

}  // namespace cordon
