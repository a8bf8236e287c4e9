#include "executor/supervise/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace cordon {
namespace {

using namespace std::chrono_literals;

constexpr auto wait_after_kill = 5s;
constexpr auto fault_check_interval = 250ms;
constexpr auto outside_kill_wait = 500ms;
// In a test that makes calls, for a process that has yet to make its first, or is on its way out after its last.
constexpr Duration straggler_wait = 1s;
constexpr std::size_t most_processes_examined = 16;
constexpr std::size_t most_processes_named = 1000;

bool calls_exit(const Stack& stack) {
  return std::any_of(stack.frames.begin(), stack.frames.end(),
                     [](const Frame& frame) { return frame.function == "exit"; });
}

}  // namespace

Supervisor::Supervisor(Slot& slot, const Supervision& supervision, const Framework& framework, Transcript& transcript,
                       CallRouter& router)
    : slot_(slot),
      supervision_(supervision),
      framework_(framework),
      transcript_(transcript),
      router_(router),
      started_(slot.link.now()),
      resources_(slot, transcript.recorder()),
      next_fault_check_(started_ + fault_check_interval),
      last_read_(started_) {}

Tracer& Supervisor::follow(pid_t process, std::function<AfterCall(const SystemCall&)> on_system_call) {
  process_ = process;
  router_.follow(process);
  CpuAffinity::bind(process, supervision_.processors);
  const auto wants_exit_stack = [this] {
    if (!is_forked()) resources_.note_exit_of(process_);
    transcript_.catch_up();
    return transcript_.wants_exit_stack() || router_.wants_exit_stack_of(process_);
  };
  const auto on_handled_fault = [this](pid_t thread, const Fault& fault) {
    transcript_.catch_up();
    if (ReportReader& reader = transcript_.reader(); reader.wants_caught_fault()) {
      reader.on_caught_fault({Failure::Kind::crash, Stage::unknown, describe(fault),
                              take_snapshot({process_, thread, "crashed"}, slot_.stack_reader).stacks});
    }
  };
  return tracer_.emplace(process, slot_.stack_reader,
                         TracerHooks{wants_exit_stack, std::move(on_system_call), on_handled_fault});
}

bool Supervisor::has_ended() const {
  return phase_ == Phase::given_up || (wait_status_ && (server_has_reported_ || !is_forked()));
}

bool Supervisor::run_until(const std::function<bool()>& condition) {
  while (!has_ended() && !(phase_ == Phase::running && condition())) step();
  return !has_ended();
}

void Supervisor::step() {
  await_activity();
  answer_stack_call();
  if (!has_ended() || awaits_clients_) enforce();
}

// Waking for each line that a test prints costs more than the test. So after a little output the pipes are
// left alone for a millisecond, in which most cases end.
void Supervisor::await_activity() {
  const bool polls_pipes = flooding_ || quiet_;
  constexpr int attentive_milliseconds = 20;
  int milliseconds = polls_pipes ? resources_.sleep_milliseconds() : 1;
  const auto due = deadline();
  if (router_.is_in_use() || (due && *due - slot_.link.now() < std::chrono::milliseconds(milliseconds))) {
    milliseconds = std::min(milliseconds, attentive_milliseconds);
  }
  std::array<pollfd, 6> polled{{
      {slot_.link.input(), POLLIN, 0},
      {slot_.signals.get(), POLLIN, 0},
      {is_forked() ? slot_.server->socket() : -1, POLLIN, 0},
      {polls_pipes ? slot_.channels.pipe(Stream::out).read_end.get() : -1, POLLIN, 0},
      {polls_pipes ? slot_.channels.pipe(Stream::err).read_end.get() : -1, POLLIN, 0},
      {slot_.calls.descriptor(), POLLIN, 0},
  }};
  const int ready = checked("waiting for a test", [&] { return poll(polled.data(), polled.size(), milliseconds); });
  if (polled[0].revents != 0) slot_.link.receive();
  if (polled[1].revents != 0) {
    slot_.take_signals();
    const Duration before = slot_.link.now();
    collect_children();
    router_.discount(slot_.link.now() - before);
  }
  if (polled[2].revents != 0 && is_forked()) read_server_event();
  if (ready == 0 || polls_pipes || slot_.link.now() - last_read_ > 1ms) {
    const std::size_t size = transcript_.catch_up();
    flooding_ = size >= 32768;
    quiet_ = size == 0;
    last_read_ = slot_.link.now();
    slot_.link.flush();
  }
  if (polled[5].revents != 0) router_.serve([this] { transcript_.catch_up(); });
}

void Supervisor::collect_children() {
  for (siginfo_t next{}; waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && next.si_pid != 0;) {
    const pid_t child = next.si_pid;
    // The exit stop is skipped when SIGKILL meets a thread that is already on its way out.
    delayed_child_ |= next.si_code != CLD_TRAPPED && child != process_ && is_kept_from_parent(child);
    int status = 0;
    rusage used{};
    if (wait4(child, &status, WNOHANG | __WALL, &used) != child) continue;
    had_outside_signal_ |= WIFSTOPPED(status) && status >> 8 == SIGTERM && is_sent_from_outside(child);
    if (router_.take_status(child, status)) continue;
    if (WIFSTOPPED(status)) {
      tracer_->on_stop(child, status);
      continue;
    }
    if (child == process_) {
      wait_status_ = status;
      resources_.note_end(from_journal(journal::usage_from(used)), is_forked());
    }
    if (slot_.server && child == slot_.server->process()) {
      slot_.server->disown();
      lose_server();
    }
  }
}

// A test that still exists becomes the executor's own child. One that the server has reaped took its status along.
void Supervisor::lose_server() {
  slot_.server.reset();
  if (wait_status_ || kill(process_, 0) == 0 || errno != ESRCH) return;
  wait_status_ = SIGKILL;
  lost_status_ = true;
}

void Supervisor::read_server_event() {
  const auto event = slot_.server->await_event(0);
  if (!event) {
    lose_server();
    collect_children();
    return;
  }
  server_has_reported_ = true;
  has_orphans_ = event->has_orphans;
  wait_status_ = event->value;
  resources_.note_end(from_journal(event->usage), true);
}

void Supervisor::answer_stack_call() {
  journal::State& state = slot_.channels.journal().state;
  const auto caller = static_cast<pid_t>(state.stack_caller.load());
  if (caller == 0) return;
  transcript_.catch_up();
  if (const int signal = state.caller_signal; signal != 0) {
    tracer_->capture(caller, "crashed", Fault{signal});
  } else if (transcript_.sanitizer() == SanitizerStop::while_running) {
    tracer_->capture(caller, "stopped by a sanitizer");
  } else if (transcript_.wants_exit_stack()) {
    tracer_->capture(caller, "exited");
  }
  Channels::signal_change(state.stack_caller, 0);
}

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
    return;  // only the fork server's word is missing
  } else if (cancel_signal != 0) {
    stop(Ending::cancelled, cancel_signal);
  } else if (overdue) {
    stop(Ending::timed_out, supervision_.timeout_signal != 0 ? supervision_.timeout_signal : SIGTERM);
  }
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

void Supervisor::take_stacks(const std::string& label, pid_t only_other) {
  if (!wait_status_) tracer_->capture(process_, label);
  std::size_t examined = 0;
  for (const ProcessInfo& other : only_other == process_ ? std::vector<ProcessInfo>() : tree()) {
    if (other.pid == process_ || (only_other != 0 && other.pid != only_other)) continue;
    if (router_.waits_for_script(other.pid) || ++examined > most_processes_examined) continue;
    for (Stack& stack : take_snapshot({other.pid, other.pid}, slot_.stack_reader).stacks) {
      stack.title += fmt::format(" of process {} ({})", other.pid, command_of(other.pid));
      other_stacks_.push_back(std::move(stack));
    }
  }
}

// It is frozen while its stacks are taken. A signal to a whole group also catches the forks that are under way.
void Supervisor::stop_at_limit() {
  const pid_t group = wait_status_ ? -1 : getpgid(process_);
  const auto signal_all = [&](int signal) {
    if (getpid() == 1 && slot_.kept.empty()) kill(-1, signal);
    if (group > 1 && group != getpgrp()) kill(-group, signal);
    signal_tree(signal);
  };
  signal_all(SIGSTOP);
  const pid_t culprit = resources_.excess()->culprit;
  if (!stopped_for_) take_stacks("over its limit", culprit != 0 ? culprit : process_);
  signal_all(SIGKILL);
  stop(Ending::over_limit, SIGKILL);
}

// Stacks come first: a framework's handler for the signal would bury them.
void Supervisor::stop(Ending reason, int signal) {
  if (!stopped_for_) {
    stopped_for_ = reason;
    still_waiting_ = router_.describe_waiting();
    router_.abandon();
  }
  if (signal != SIGKILL) take_stacks(reason == Ending::timed_out ? "timed out" : "cancelled", 0);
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

ProcessEnded Supervisor::run_to_end() {
  while (!has_ended()) step();
  const bool is_excused = await_clients();
  ProcessEnded end;
  end.duration = slot_.link.now() - started_;
  await_outside_kill();
  clear_tree(end);
  // Bounded, since a process that could not be killed may still write.
  for (int round = 0; round < 64 && transcript_.catch_up() > 0;) ++round;
  describe_end(end);
  apply_calls(end, is_excused);
  apply_limits(end);
  return end;
}

// Slurm, or a shutdown, signals each process in turn. If the executor is next, the test's end says nothing of the test.
void Supervisor::await_outside_kill() {
  const int signal = wait_status_ && WIFSIGNALED(*wait_status_) ? WTERMSIG(*wait_status_) : 0;
  const bool has_unknown_killer = signal == SIGKILL || (signal == SIGTERM && !tracer_->why_untraced().empty());
  if (stopped_for_ || resources_.excess() || (!had_outside_signal_ && !has_unknown_killer)) return;
  for (const Duration until = slot_.link.now() + outside_kill_wait; slot_.link.now() < until;) await_activity();
}

// A test that makes calls lasts as long as its connections. Returns whether those excuse how the main process ended.
bool Supervisor::await_clients() {
  router_.serve([this] { transcript_.catch_up(); });
  if (!router_.is_in_use() || !wait_status_) return false;
  transcript_.catch_up();
  const bool is_excused = router_.close_main(*wait_status_, tracer_->evidence());
  const bool has_reported = router_.reports_cases() && transcript_.progress() == Progress::done;
  if (!is_excused && !has_reported && *wait_status_ != 0) {
    router_.abandon();
    return false;
  }
  awaits_clients_ = !supervision_.keep_processes;
  for (Duration last_awaited = slot_.link.now(); awaits_clients_ && phase_ == Phase::running;) {
    const std::vector<ProcessInfo> living = tree();
    if (router_.awaits_any(living) || router_.early_end()) {
      last_awaited = slot_.link.now();
    } else if (living.empty() || slot_.link.now() - last_awaited > straggler_wait) {
      break;
    }
    step();
  }
  if (router_.early_end() && !stopped_for_) stop(router_.early_end()->ending, SIGKILL);
  return is_excused;
}

void Supervisor::apply_calls(ProcessEnded& end, bool is_excused) {
  std::optional<EarlyEnd> early_end = router_.end_stage();
  if (end.ending == Ending::timed_out) end.detail = std::move(still_waiting_);
  if (is_excused && !stopped_for_ && (end.ending != Ending::exited || end.progress != Progress::done)) {
    end.ending = Ending::dismissed;
  }
  if (!early_end || (stopped_for_ && stopped_for_ != early_end->ending)) return;
  end.ending = early_end->ending;
  end.detail = std::move(early_end->detail);
  end.exit_status = early_end->exit_status;
  end.clean_status = end.exit_status == 0;
  if (!early_end->stacks) return;
  end.stacks = std::move(early_end->stacks->stacks);
  end.why_no_stack = std::move(early_end->stacks->why_no_stack);
}

// A limit explains whatever end followed it, but not a timeout or a cancellation that came first.
void Supervisor::apply_limits(ProcessEnded& end) {
  const bool died_writing = wait_status_ && WIFSIGNALED(*wait_status_) && WTERMSIG(*wait_status_) == SIGXFSZ;
  if (died_writing || tracer_->saw_oversized_write()) resources_.note_oversized_write();
  end.usage = resources_.usage();
  if (!resources_.excess() || stopped_for_ == Ending::timed_out || stopped_for_ == Ending::cancelled) return;
  end.ending = Ending::over_limit;
  end.detail = resources_.excess()->text;
}

void Supervisor::clear_tree(ProcessEnded& end) {
  if (phase_ == Phase::given_up && slot_.server) slot_.server.reset();
  if (is_forked() ? !has_orphans_ : !has_children()) return;
  if (supervision_.keep_processes && !stopped_for_) {
    for (const ProcessInfo& process : tree()) slot_.kept.push_back(process.pid);
    end.keeps_processes = !slot_.kept.empty();
    return;
  }
  // The rest of the tree gets the rest of the grace period.
  while (phase_ == Phase::terminating && slot_.link.now() < phase_deadline_ && slot_.link.cancel_signal() != SIGKILL &&
         !tree().empty()) {
    await_activity();
  }
  for (const ProcessInfo& process : stopped_for_ || router_.is_torn_down() ? std::vector<ProcessInfo>() : tree()) {
    if (end.leaked.size() < most_processes_named) end.leaked.push_back({process.pid, command_of(process.pid)});
  }
  slot_.kill_all();
}

void Supervisor::describe_end(ProcessEnded& end) {
  const int status = wait_status_.value_or(SIGKILL);
  Evidence evidence = std::move(tracer_->evidence()).value_or(Evidence{{.why_no_stack = tracer_->why_untraced()}});
  end.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  end.clean_status = end.exit_status == 0;
  if (delayed_child_ && !stopped_for_) end.interference = Interference::delayed_child;
  if (lost_status_) end.interference = Interference::killed_server;
  end.progress = transcript_.progress();
  end.sanitizer = transcript_.sanitizer();
  end.stacks = std::move(evidence.snapshot.stacks);
  end.exit_entered = transcript_.exit_entered() || (!end.stacks.empty() && calls_exit(end.stacks.front()));
  for (const Stack& stack : end.stacks) {
    if (end.stage == Stage::unknown) end.stage = framework_.stage_of(stack);
  }

  // A fault is the true end even where its handler went on to hang, or to exit.
  const bool fault_was_handled = evidence.snapshot.thread_in_fault_handler != 0;
  if (fault_was_handled || (!stopped_for_ && WIFSIGNALED(status))) {
    end.ending = Ending::crashed;
    end.detail = describe(evidence.fault.value_or(Fault{WTERMSIG(status)}));
  } else {
    end.ending = stopped_for_.value_or(Ending::exited);
  }
  if (end.ending == Ending::exited && end.progress == Progress::done) {
    if (end.stage == Stage::unknown) {
      end.stacks.clear();
      return;
    }
    end.progress = Progress::before_done;
  }
  if (end.ending == Ending::exited && end.progress == Progress::no_report && end.stacks.empty()) return;

  if (end.stacks.empty()) end.why_no_stack = std::move(evidence.snapshot.why_no_stack);
  // At a limit, the other process is the one to blame.
  end.stacks.insert(stopped_for_ == Ending::over_limit ? end.stacks.begin() : end.stacks.end(), other_stacks_.begin(),
                    other_stacks_.end());
  // A process that went on to exit has written its buffers out itself.
  if (WIFSIGNALED(status) || (!stopped_for_ && !slot_.channels.journal().settings.call_for_stacks)) {
    transcript_.take({Arrival::Kind::out, evidence.snapshot.unflushed.out});
    transcript_.take({Arrival::Kind::err, evidence.snapshot.unflushed.err});
  }
}

}  // namespace cordon
