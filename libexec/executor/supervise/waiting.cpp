// How the supervisor sleeps, and takes in what woke it: output, calls, and the stops and ends of processes.
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "executor/supervise/supervisor.hpp"

namespace cordon {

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
  if (ready == 0 || polls_pipes || slot_.link.now() - last_read_ > std::chrono::milliseconds(1)) {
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
    if (WIFSTOPPED(status) && slot_.is_recording) slot_.inputs->on_stop(child);
    had_outside_signal_ |= WIFSTOPPED(status) && status >> 8 == SIGTERM && is_sent_from_outside(child);
    if (case_process_.take_stop(child, status) || router_.take_status(child, status)) continue;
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

// If the test still exists, it becomes the executor's child. If the server had reaped it, its status is lost.
void Supervisor::lose_server() {
  slot_.server.reset();
  if (wait_status_ || kill(process_, 0) == 0 || errno != ESRCH) return;
  wait_status_ = SIGKILL;
  lost_status_ = true;
}

void Supervisor::read_server_event() {
  const auto event = slot_.server->next_event();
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
  if (case_process_.answer_call(process_, caller)) return Channels::signal_change(state.stack_caller, 0);
  if (const int signal = state.caller_signal; signal > 0) {
    tracer_->capture(caller, "crashed", Fault::of_signal(signal));
  } else if (transcript_.sanitizer() == SanitizerStop::while_running) {
    tracer_->capture(caller, "stopped by a sanitizer");
  } else if (signal == 0 && transcript_.wants_exit_stack()) {
    tracer_->capture_without_core(caller, "exited");
  }
  Channels::signal_change(state.stack_caller, 0);
}

void Supervisor::answer_paused_throw() {
  journal::PausedThrow& paused = slot_.channels.journal().state.paused_throw;
  const std::uint32_t number = paused.number;
  if (number == 0) return;
  transcript_.catch_up();
  std::shared_ptr<SavedStack> stack = slot_.stack_reader.save(process_, paused.context);
  // A thread that has given up waiting has changed its stack meanwhile.
  if (paused.number != number) return;
  transcript_.note_saved_throw(number, std::move(stack));
  Channels::signal_change(paused.number, 0);
}

}  // namespace cordon
