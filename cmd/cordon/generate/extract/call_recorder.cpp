#include "generate/extract/call_recorder.hpp"

#include <atomic>

#include "base/signals.hpp"
#include "generate/extract/call_values.hpp"

namespace cordon {
namespace {

// Each breakpoint costs the program some tens of microseconds, and no test could repeat this many calls.
constexpr std::size_t most_entries = 5000;
constexpr std::size_t deepest_recursion = 200;
constexpr std::size_t most_unfinished = 1000;

std::atomic<int> ending_signal = 0;

void note_ending_signal(int signal) { ending_signal = signal; }

}  // namespace

bool CallRecorder::record(const SpawnPlan& plan, Duration timeout) {
  const SignalChange interrupts(SIGINT, note_ending_signal);
  const SignalChange terminations(SIGTERM, note_ending_signal);
  const BreakpointEvents events{
      .forked =
          [&](pid_t parent, pid_t child) {
            Process& copy = processes_[child] = processes_[parent];
            if (copy.log != nullptr) copy.log = &logs_.emplace_back(*copy.log);
          },
      .executed =
          [&](const TracedStop& stop) {
            open_calls_.erase(stop.thread);
            watch_new_code(stop, processes_[stop.process] = {.log = &logs_.emplace_back()});
          },
      .reached = [&](const TracedStop& stop, const Registers& registers) { take_breakpoint(stop, registers); }};
  const auto start = std::chrono::steady_clock::now();
  bool is_late = false;
  run_with_breakpoints(plan, events, [&] {
    is_late = timeout != Duration() && std::chrono::steady_clock::now() - start > timeout;
    return is_late || ending_signal != 0;
  });
  if (ending_signal != 0) throw Interrupted(ending_signal);
  for (auto& [thread, calls] : open_calls_) {
    for (const OpenCall& open : calls) {
      if (open.call->function->rank) unfinished_.push_back(open.call);
    }
  }
  return !is_late;
}

// The dynamic loader calls _dl_debug_state whenever it has mapped or unmapped libraries.
void CallRecorder::watch_new_code(const TracedStop& stop, Process& process) {
  const AddressSpace before = std::exchange(process.space, functions_.look_at(stop.thread));
  for (const CodeMapping& code : before.code) {
    const CodeMapping* const now = process.space.code_at(code.begin);
    if (now != nullptr && now->module == code.module) continue;
    stop.breakpoints.forget(code.begin, code.end);
    process.entrances.erase(process.entrances.lower_bound(code.begin), process.entrances.lower_bound(code.end));
  }
  for (const CodeMapping& code : process.space.code) {
    const bool may_be_loader = code.module && !code.is_program && before.code.empty();
    if (const auto hook = may_be_loader ? find_symbol(code.module->file(), "_dl_debug_state", STT_FUNC) : std::nullopt)
      stop.breakpoints.set(stop.thread, process.loader_hook = *hook + code.bias);
    for (const CallableFunction& function : functions_.in(code)) {
      const Address entry = entry_of(function.die) + code.bias;
      if (!code.holds(entry) || process.entrances.contains(entry)) continue;
      process.entrances[entry] = {&function, start_of_body(function.die) + code.bias};
      stop.breakpoints.set(stop.thread, entry);
    }
  }
}

bool CallRecorder::is_awaited(Address address) const {
  return std::ranges::any_of(open_calls_, [&](const auto& thread) {
    return std::ranges::any_of(
        thread.second, [&](const OpenCall& open) { return open.return_address == address || open.body == address; });
  });
}

// An exception or a longjmp has left it.
void CallRecorder::abandon_last(std::vector<OpenCall>& calls) {
  if (calls.back().call->function->rank) unfinished_.push_back(calls.back().call);
  if (unfinished_.size() > most_unfinished) unfinished_.erase(unfinished_.begin());
  calls.pop_back();
}

void CallRecorder::take_breakpoint(const TracedStop& stop, const Registers& registers) {
  Process& process = processes_[stop.process];
  std::vector<OpenCall>& calls = open_calls_[stop.thread];
  const Address address = registers.instruction;
  if (address == process.loader_hook) return watch_new_code(stop, process);

  while (!calls.empty() && calls.back().caller_stack < registers.stack_pointer()) abandon_last(calls);
  // After a tail call, several return at once.
  while (!calls.empty() && calls.back().return_address == address &&
         calls.back().caller_stack == registers.stack_pointer()) {
    RecordedCall& call = *calls.back().call;
    const bool is_wanted = call.function->rank && returned_ && wants_more_;
    if (is_wanted || call.is_logged()) read_results(call, stop.thread, calls.back().on_entry, registers);
    if (is_wanted) wants_more_ = returned_(call);
    calls.pop_back();
  }
  if (!calls.empty() && calls.back().body == address) {
    read_arguments(*calls.back().call, stop.thread, process.space, registers, calls.back().caller_stack);
    calls.back().body = 0;
  }

  const auto entrance = process.entrances.find(address);
  const CallableFunction* const function = entrance != process.entrances.end() ? entrance->second.function : nullptr;
  if (function != nullptr && wants_more_ && calls.size() < deepest_recursion &&
      (function->rank || ++entries_[function] <= most_entries)) {
    enter(stop, process, registers);
  } else if (!is_awaited(address)) {
    stop.breakpoints.clear(stop.thread, address);
  }
}

void CallRecorder::enter(const TracedStop& stop, Process& process, const Registers& registers) {
  const auto [function, body] = process.entrances.at(registers.instruction);
  ProcessMemory memory(stop.thread);
  const std::optional<Registers> caller = return_from_entry(registers, memory);
  if (!caller || process.space.code_at(caller->instruction) == nullptr) return;
  OpenCall open{std::make_shared<RecordedCall>(), registers, caller->stack_pointer(), caller->instruction};
  std::vector<OpenCall>& calls = open_calls_[stop.thread];
  const auto is_tail_call_from = [&](const OpenCall& outer) {
    return outer.caller_stack == open.caller_stack && outer.return_address == open.return_address &&
           outer.call->function != open.call->function;
  };
  open.call->function = function;
  while (!calls.empty() && calls.back().caller_stack <= open.caller_stack && !is_tail_call_from(calls.back()))
    abandon_last(calls);
  if (!calls.empty() && !function->rank) return;

  RecordedCall& call = *open.call;
  call.log = process.log;
  call.calls_before = calls.empty() ? process.log->size() : calls.front().call->calls_before;
  for (const Parameter& parameter : function->parameters)
    call.arguments.push_back({parameter.type, Gap::optimised_out});
  if (!read_arguments(call, stop.thread, process.space, registers, open.caller_stack))
    stop.breakpoints.set(stop.thread, open.body = body);
  stop.breakpoints.set(stop.thread, open.return_address);
  if (calls.empty() && (!function->rank || ++entries_[function] <= most_entries)) process.log->push_back(open.call);
  calls.push_back(std::move(open));
}

}  // namespace cordon
