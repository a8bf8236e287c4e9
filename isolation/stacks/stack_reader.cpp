#include "stack_reader.hpp"

#include <algorithm>

#include "address_space.hpp"
#include "fold.hpp"
#include "machine.hpp"
#include "unflushed.hpp"
#include "unwinder.hpp"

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

std::vector<Frame> folded_frames(std::span<const Address> addresses, const auto& frames_at) {
  std::vector<Frame> frames;
  for (const FrameRun& run : fold_stack(addresses)) {
    const std::size_t before = frames.size();
    for (const Address address : addresses.subspan(run.first, run.length)) {
      for (Frame& frame : frames_at(address)) frames.push_back(std::move(frame));
    }
    if (run.repeats > 1) {
      frames.back().cycle = static_cast<std::uint32_t>(frames.size() - before);
      frames.back().repeats = static_cast<std::uint32_t>(run.repeats);
    }
    frames.back().omitted_after = static_cast<std::uint32_t>(run.omitted_after);
  }
  return frames;
}

}  // namespace

std::optional<Position> position_of(pid_t thread) {
  const auto registers = registers_of(thread);
  if (!registers) return std::nullopt;
  return Position{registers->instruction, registers->stack_pointer()};
}

StackReader::StackReader() : modules_(std::make_unique<ModuleCache>()), unwinder_(std::make_unique<Unwinder>()) {}

StackReader::~StackReader() = default;

std::vector<ThreadFrames> StackReader::read(std::span<const StoppedThread> threads) {
  std::vector<ThreadFrames> results;
  AddressSpace space;
  for (const StoppedThread& thread : threads) {
    ThreadFrames& result = results.emplace_back();
    const auto registers = registers_of(thread.id);
    if (!registers) continue;
    if (space.code.empty()) {
      space = modules_->address_space_of(thread.id);
      unwinder_->report_modules(space);
    }
    ProcessMemory memory(thread.id);
    const CallChain chain = unwinder_->unwind(*registers, space, memory);
    const auto fault = thread.fault ? faulting_frame(chain, *thread.fault) : std::nullopt;
    result.in_fault_handler = fault.has_value();
    result.frames = folded_frames(std::span(chain.addresses).subspan(fault.value_or(0)),
                                  [&](Address address) { return space.frames_at(address); });
  }
  return results;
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
  return folded_frames(numbers, [&](Address number) -> std::vector<Frame> {
    const CodePlace& call = calls[number];
    if (const auto& module = modules[call.module]) return module->frames_at(call.offset);
    return {Frame{.module = call.module, .offset = call.offset}};
  });
}

UnflushedOutput StackReader::read_unflushed(pid_t stopped_thread) {
  ProcessMemory memory(stopped_thread);
  return read_stream_buffers(modules_->address_space_of(stopped_thread), memory);
}

}  // namespace cordon
