#include "executor/supervise/supervisor.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace cordon {
namespace {

using namespace std::chrono_literals;

constexpr auto outside_kill_wait = 500ms;
// In a test that makes calls: how long to wait for a process that has yet to call, or is exiting after its last call.
constexpr Duration straggler_wait = 1s;
constexpr std::size_t most_processes_named = 1000;

bool calls_exit(const Stack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame& frame) { return frame.function == "exit"; });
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
  slot_.process_lifeline.tie(process);
  if (const pid_t group = getpgid(process); group > 0)
    (supervision_.keep_processes ? slot_.kept_lifeline : slot_.group_lifeline).tie(-group);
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
                              take_snapshot({process_, thread, "crashed", {}, fault.signal}, slot_.stack_reader).stacks,
                              fault});
    }
  };
  const auto on_child_crash = [this](std::string text, std::vector<Stack> stacks) {
    transcript_.catch_up();
    const std::uint32_t index = transcript_.recorder().latest_case();
    std::erase_if(child_crashes_, [&](const CaseFailed& earlier) { return earlier.index == index; });
    child_crashes_.push_back({index, {Failure::Kind::crash, Stage::unknown, std::move(text), std::move(stacks)}});
  };
  return tracer_.emplace(process, slot_.stack_reader,
                         TracerHooks{wants_exit_stack, std::move(on_system_call), on_handled_fault, on_child_crash});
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
  answer_paused_throw();
  if (!has_ended() || awaits_clients_) enforce();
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

// Slurm and a shutdown signal one process after another. If the executor is next, the test is not to blame.
void Supervisor::await_outside_kill() {
  const int signal = wait_status_ && WIFSIGNALED(*wait_status_) ? WTERMSIG(*wait_status_) : 0;
  const bool has_unknown_killer = signal == SIGKILL || (signal == SIGTERM && !tracer_->why_untraced().empty());
  if (stopped_for_ || resources_.excess() || (!had_outside_signal_ && !has_unknown_killer)) return;
  for (const Duration until = slot_.link.now() + outside_kill_wait; slot_.link.now() < until;) await_activity();
}

// Waits for the other processes that make calls. Returns whether the calls excuse how the main process ended.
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
  end.fault = std::move(early_end->fault);
  end.exit_status = early_end->exit_status;
  end.clean_status = end.exit_status == 0;
  if (!early_end->stacks) return;
  end.stacks = std::move(early_end->stacks->stacks);
  end.why_no_stack = std::move(early_end->stacks->why_no_stack);
}

// An exceeded limit becomes the cause of the end, unless a timeout or a cancellation came first.
void Supervisor::apply_limits(ProcessEnded& end) {
  const bool died_writing = wait_status_ && WIFSIGNALED(*wait_status_) && WTERMSIG(*wait_status_) == SIGXFSZ;
  if (died_writing || tracer_->saw_oversized_write()) resources_.note_oversized_write();
  end.usage = resources_.usage();
  if (!resources_.excess() || stopped_for_ == Ending::timed_out || stopped_for_ == Ending::cancelled) return;
  end.ending = Ending::over_limit;
  end.detail = resources_.excess()->text;
  end.fault = {resources_.excess()->limit};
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
  end.is_deadlocked = is_deadlocked_;
  end.child_crashes = std::move(child_crashes_);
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
    end.fault = evidence.fault.value_or(Fault::of_signal(WTERMSIG(status)));
    end.detail = describe(end.fault);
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
