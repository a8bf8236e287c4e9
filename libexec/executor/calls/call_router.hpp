// Passes the calls of a test's processes to the Rules, and carries out their effects. One router lasts from the
// set-up command to the teardown command. Each case of a batch has its own Rules.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "executor/calls/tracked_processes.hpp"
#include "executor/capture/case_recorder.hpp"
#include "executor/session/slot.hpp"

namespace cordon {

// Why the test must end at once. It replaces the outcome of the main process.
struct EarlyEnd {
  Ending ending = Ending::garbled;
  std::string detail;
  std::optional<Snapshot> stacks;  // nothing: use those of the main process
  int exit_status = 0;
  Fault fault;
};

class CallRouter {
 public:
  CallRouter(Slot& slot, const Supervision& supervision, CaseRecorder& recorder, bool may_trace);

  // With `reports_cases`, the framework's report judges how the main process ends, and `teardown` does not stop it.
  void begin_stage(bool reports_cases) { reports_cases_ = reports_cases; }
  void follow(pid_t main) { main_ = main; }
  // A companion is one of the commands that start together with the main process.
  void start_companion(const SpawnPlan& plan, bool traceable);

  // False until the first call or companion. Until then, the functions below have nothing to do.
  [[nodiscard]] bool is_in_use() const { return !cases_.empty(); }
  // Answers calls. A call belongs to the case that is running, so `catch_up` must bring the recorder up to date.
  void serve(const std::function<void()>& catch_up);
  // Notices processes that have ended, and deadlines that have passed.
  void check_processes();
  // Takes what waitpid has reported. False when it is not about one of these processes.
  bool take_status(pid_t thread, int status);
  // Leaves out of all deadlines a time during which the executor itself may have held processes up.
  void discount(Duration time) { discounted_ += time; }

  // Returns whether it called `will_terminate` or was told to stop. Its exit status then means nothing.
  bool close_main(int wait_status, const std::optional<Evidence>& evidence);
  [[nodiscard]] bool wants_exit_stack_of(pid_t pid);
  // Whether it is a `cordon tell` in `get`, whose stack says nothing of the test.
  [[nodiscard]] bool waits_for_script(pid_t pid) const { return getters_for_scripts_.contains(pid); }
  // Whether the verdict still depends on one of these.
  [[nodiscard]] bool awaits_any(const std::vector<ProcessInfo>& processes);
  [[nodiscard]] bool reports_cases() const { return reports_cases_; }
  [[nodiscard]] bool is_torn_down() const { return stop_deadline_.has_value(); }
  [[nodiscard]] const std::optional<EarlyEnd>& early_end() const { return early_end_; }
  [[nodiscard]] std::string describe_waiting();
  // cordon is about to kill the processes, so their ends are not failures.
  void abandon();

  // Call it once the main process and its descendants have gone.
  std::optional<EarlyEnd> end_stage();
  // Call it once the processes that the set-up command left have gone too.
  void finish();

 private:
  [[nodiscard]] Duration now() const { return slot_.link.now() - discounted_; }
  Rules& current_rules();
  [[nodiscard]] std::uint32_t case_of(pid_t pid) const;
  [[nodiscard]] bool is_started_by_executor(pid_t pid);
  std::optional<ProcessInfo> caller_of(const IncomingCall& incoming);
  TrackedProcess& meet(const ProcessInfo& process);
  void observe(const ProcessInfo& child);
  void take(IncomingCall incoming);
  void take_from_departed(IncomingCall incoming);
  void note_ends();
  void close(TrackedProcess& tracked);
  [[nodiscard]] bool is_excused(pid_t pid, int wait_status);
  void carry_out(std::uint32_t index, Effects effects);
  void carry_out(std::uint32_t index, const effect::Breach& breach);
  void stop_others(std::uint32_t index, pid_t caller);

  Slot& slot_;
  const Supervision& supervision_;
  CaseRecorder& recorder_;
  bool may_trace_;
  TrackedProcesses processes_;
  std::map<std::uint32_t, Rules> cases_;
  std::map<pid_t, std::uint32_t> case_by_pid_;
  std::set<pid_t> scripts_;
  std::set<pid_t> getters_for_scripts_;
  std::uint32_t current_ = 0;
  Duration discounted_{};
  Duration next_look_{};

  // Of the current stage.
  pid_t main_ = 0;  // zero between stages
  bool main_has_ended_ = false;
  bool reports_cases_ = false;
  bool abandoned_ = false;
  std::optional<EarlyEnd> early_end_;
  std::set<pid_t> teardown_senders_;
  std::vector<ProcessInfo> stopped_;
  std::optional<Duration> stop_deadline_;
};

}  // namespace cordon
