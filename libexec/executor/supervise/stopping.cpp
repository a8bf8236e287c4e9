// When and how the supervisor stops a test: at a deadline, a deadlock, a limit, a cancellation or a broken rule.
#include <fmt/format.h>

#include <csignal>

#include "executor/supervise/supervisor.hpp"

namespace cordon {
namespace {

constexpr std::chrono::seconds wait_after_kill{5};
constexpr std::size_t most_processes_examined = 16;

}  // namespace

std::optional<Duration> Supervisor::deadline() const {
  if (phase_ != Phase::running) return phase_deadline_;
  const CaseRecorder& recorder = transcript_.recorder();
  if (const auto matched = recorder.matched_at()) {
    const Duration limit = supervision_.after_match.timeout;
    return limit == Duration::zero() ? std::nullopt : std::optional(*matched + limit);
  }
  if (supervision_.timeout == Duration::zero()) return std::nullopt;
  return (supervision_.timeout_per_case ? std::max(started_, recorder.last_step()) : started_) + supervision_.timeout;
}

void Supervisor::enforce() {
  if (paused_ != slot_.link.paused()) {
    paused_ = slot_.link.paused();
    signal_tree(paused_ ? SIGSTOP : SIGCONT);
  }
  if (!wait_status_ || awaits_clients_) router_.check_processes();
  if (phase_ != Phase::killing) resources_.look(is_forked() ? slot_.server->process() : 0);
  if (tracer_->saw_oversized_write()) resources_.note_oversized_write();
  const Duration now = slot_.link.now();
  const int cancel_signal = slot_.link.cancel_signal();
  const bool overdue = deadline() && now >= *deadline();
  if (phase_ == Phase::killing) {
    signal_tree(SIGKILL);
    if (overdue) phase_ = Phase::given_up;
  } else if (cancel_signal == SIGKILL || (phase_ == Phase::terminating && overdue)) {
    stop(Ending::cancelled, SIGKILL);
  } else if (resources_.excess() && (!wait_status_ || awaits_clients_)) {
    stop_at_limit();
  } else if (phase_ == Phase::terminating) {
    return;
  } else if (transcript_.garbled()) {
    stop(Ending::garbled, SIGKILL);
  } else if (const auto& early_end = router_.early_end()) {
    stop(early_end->ending, SIGKILL);
  } else if (now >= next_fault_check_) {
    next_fault_check_ = now + fault_check_interval;
    if (is_forked()) kill(slot_.server->process(), SIGCONT);  // the test may have stopped its parent
    if (framework_.handles_faults() && tracer_->capture_stuck_fault_handler()) stop(Ending::crashed, SIGKILL);
  } else if (wait_status_ && !awaits_clients_) {
    return;  // it has ended, and the fork server is about to report that
  } else if (cancel_signal != 0) {
    stop(Ending::cancelled, cancel_signal);
  } else if (overdue || is_deadlocked_) {
    stop(Ending::timed_out, supervision_.timeout_signal != 0 ? supervision_.timeout_signal : SIGTERM);
  } else if (now >= next_deadlock_check_ && !paused_) {
    check_for_deadlock();
  }
}

// A shell that waits for its child makes each check list all of the machine's processes, so a busy one is asked less
// often.
void Supervisor::check_for_deadlock() {
  constexpr int pause = 50;
  const Duration before = own_cpu_time();
  is_deadlocked_ = !wait_status_ && deadlock_detector_.is_deadlocked(process_, [this] { return tree(); });
  next_deadlock_check_ =
      slot_.link.now() + std::max<Duration>(deadlock_check_interval, pause * (own_cpu_time() - before));
}

std::vector<ProcessInfo> Supervisor::tree() const {
  std::vector<ProcessInfo> processes = descendants(slot_.kept);
  std::erase_if(processes, [&](const ProcessInfo& process) {
    return process.has_ended() || (is_forked() && process.pid == slot_.server->process());
  });
  return processes;
}

void Supervisor::signal_tree(int signal) const {
  for (const ProcessInfo& process : tree()) send_signal(process, signal);
}

void Supervisor::take_stacks(Ending reason, pid_t only_other) {
  const bool deserves_core = reason != Ending::cancelled;
  const char* const label = reason == Ending::over_limit  ? "over its limit"
                            : reason == Ending::cancelled ? "cancelled"
                            : is_deadlocked_              ? "deadlocked"
                                                          : "timed out";
  if (!wait_status_) tracer_->capture(process_, label, {}, deserves_core);
  std::size_t examined = 0;
  for (const ProcessInfo& other : only_other == process_ ? std::vector<ProcessInfo>() : tree()) {
    if (other.pid == process_ || (only_other != 0 && other.pid != only_other)) continue;
    if (router_.waits_for_script(other.pid) || ++examined > most_processes_examined) continue;
    std::vector<Stack> stacks =
        take_snapshot({.process = other.pid, .first_thread = other.pid, .deserves_core = deserves_core},
                      slot_.stack_reader)
            .stacks;
    mark_other_process(stacks, fmt::format("process {} ({})", other.pid, command_of(other.pid)));
    other_stacks_.insert(other_stacks_.end(), stacks.begin(), stacks.end());
  }
}

// The test is frozen while its stacks are taken. A signal to the whole group also reaches forks that are under way.
void Supervisor::stop_at_limit() {
  const pid_t group = wait_status_ ? -1 : getpgid(process_);
  const auto signal_all = [&](int signal) {
    if (getpid() == 1 && slot_.kept.empty()) kill(-1, signal);
    if (group > 1 && group != getpgrp()) kill(-group, signal);
    signal_tree(signal);
  };
  signal_all(SIGSTOP);
  const pid_t culprit = resources_.excess()->culprit;
  if (!stopped_for_) take_stacks(Ending::over_limit, culprit != 0 ? culprit : process_);
  signal_all(SIGKILL);
  stop(Ending::over_limit, SIGKILL);
}

// Stacks are taken before the signal, because a framework's handler for it would hide them.
void Supervisor::stop(Ending reason, int signal) {
  if (!stopped_for_) {
    stopped_for_ = reason;
    still_waiting_ = router_.describe_waiting();
    router_.abandon();
  }
  if (signal != SIGKILL) take_stacks(reason, 0);
  if (reason == Ending::timed_out && supervision_.timeout_signal != 0 && !wait_status_) {
    if (const auto process = process_info(process_)) send_signal(*process, signal);
  } else {
    signal_tree(signal);
  }
  signal_tree(SIGCONT);
  if (is_forked()) kill(slot_.server->process(), SIGCONT);
  phase_ = signal == SIGKILL ? Phase::killing : Phase::terminating;
  phase_deadline_ = slot_.link.now() + (signal == SIGKILL ? wait_after_kill : supervision_.grace);
}

}  // namespace cordon
