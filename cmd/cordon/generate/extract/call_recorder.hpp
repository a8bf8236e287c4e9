// Runs a program with a breakpoint on each function that a test can call, and records the calls.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "generate/extract/callable_functions.hpp"
#include "isolation/tracing/breakpoint_tracer.hpp"

namespace cordon {

// The calls live as long as it does.
class CallRecorder {
 public:
  // `returned` gets each finished call of a function that has a rank, and says whether more are wanted.
  CallRecorder(CallableFunctions& functions, std::function<bool(const RecordedCall&)> returned)
      : functions_(functions), returned_(std::move(returned)) {}

  // False if the time ran out. Throws Interrupted and UsageError.
  bool record(const SpawnPlan& plan, Duration timeout);
  // Those of functions that have a rank, which never returned. Within a thread, the outermost comes first.
  [[nodiscard]] const CallLog& unfinished() const { return unfinished_; }

 private:
  struct Entrance {
    const CallableFunction* function = nullptr;
    Address body = 0;
  };
  struct Process {
    AddressSpace space;
    std::map<Address, Entrance> entrances;
    Address loader_hook = 0;
    CallLog* log = nullptr;
  };
  struct OpenCall {
    std::shared_ptr<RecordedCall> call;
    Registers on_entry;
    Address caller_stack = 0;
    Address return_address = 0;
    Address body = 0;  // while its arguments are still to be read
  };

  void watch_new_code(const TracedStop& stop, Process& process);
  void take_breakpoint(const TracedStop& stop, const Registers& registers);
  void enter(const TracedStop& stop, Process& process, const Registers& registers);
  void abandon_last(std::vector<OpenCall>& calls);
  [[nodiscard]] bool is_awaited(Address address) const;

  CallableFunctions& functions_;
  std::function<bool(const RecordedCall&)> returned_;
  bool wants_more_ = true;
  std::map<pid_t, Process> processes_;
  std::map<pid_t, std::vector<OpenCall>> open_calls_;  // by thread, the outermost first
  std::map<const CallableFunction*, std::size_t> entries_;
  std::deque<CallLog> logs_;
  CallLog unfinished_;
};

}  // namespace cordon
