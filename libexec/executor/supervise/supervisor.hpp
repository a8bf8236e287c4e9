// Supervises one test process: enforces its deadline and limits, stops it and its descendants, and describes its end.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "executor/calls/call_router.hpp"
#include "executor/capture/case_process.hpp"
#include "executor/capture/transcript.hpp"
#include "executor/session/slot.hpp"
#include "executor/supervise/resource_monitor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/tracing/deadlock_detector.hpp"
#include "isolation/tracing/tracer.hpp"

namespace cordon {

class Supervisor {
 public:
  Supervisor(Slot& slot, const Supervision& supervision, const Framework& framework, Transcript& transcript,
             CallRouter& router);

  // Switches to this process: first the spawned one, then the fork server's child. The deadline does not restart.
  Tracer& follow(pid_t process, std::function<AfterCall(const SystemCall&)> on_system_call = {});
  [[nodiscard]] pid_t process() const { return process_; }
  [[nodiscard]] Tracer& tracer() { return *tracer_; }
  // Returns early, with false, if the process ends first.
  bool run_until(const std::function<bool()>& condition);
  // Runs until the process and all that it started have ended.
  ProcessEnded run_to_end();

 private:
  enum class Phase : std::uint8_t { running, terminating, killing, given_up };
  static constexpr std::chrono::milliseconds fault_check_interval{250};
  static constexpr std::chrono::milliseconds deadlock_check_interval{300};

  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] bool is_forked() const { return slot_.server && slot_.server->process() != process_; }
  [[nodiscard]] std::vector<ProcessInfo> tree() const;
  [[nodiscard]] std::optional<Duration> deadline() const;
  void step();
  void await_activity();
  void collect_children();
  void read_server_event();
  void lose_server();
  void answer_stack_call();
  void answer_paused_throw();
  void enforce();
  void check_for_deadlock();
  void signal_tree(int signal) const;
  void stop(Ending reason, int signal);
  void take_stacks(Ending reason, pid_t only_other);
  void stop_at_limit();
  bool await_clients();
  void await_outside_kill();
  void clear_tree(ProcessEnded& end);
  void describe_end(ProcessEnded& end);
  void apply_calls(ProcessEnded& end, bool is_excused);
  void apply_limits(ProcessEnded& end);

  Slot& slot_;
  const Supervision& supervision_;
  const Framework& framework_;
  Transcript& transcript_;
  CallRouter& router_;
  Duration started_;
  ResourceMonitor resources_;
  pid_t process_ = 0;
  std::optional<Tracer> tracer_;
  CaseProcess case_process_{slot_, transcript_};

  std::optional<int> wait_status_;
  bool lost_status_ = false;
  bool server_has_reported_ = false;
  bool has_orphans_ = false;
  bool flooding_ = false;
  bool quiet_ = false;
  bool paused_ = false;
  bool awaits_clients_ = false;
  bool had_outside_signal_ = false;
  bool delayed_child_ = false;
  Phase phase_ = Phase::running;
  Duration phase_deadline_{};
  Duration next_fault_check_;
  Duration next_deadlock_check_ = started_ + deadlock_check_interval;
  DeadlockDetector deadlock_detector_{slot_.stack_reader,
                                      (slot_.active_sandbox != nullptr ? 1U : 0U) + (slot_.is_recording ? 1U : 0U)};
  bool is_deadlocked_ = false;
  Duration last_read_;
  std::optional<Ending> stopped_for_;
  std::vector<Stack> other_stacks_;
  std::vector<CaseFailed> child_crashes_;
  std::string still_waiting_;  // when it was stopped
};

}  // namespace cordon
