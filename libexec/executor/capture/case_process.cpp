#include "executor/capture/case_process.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "isolation/process_tree.hpp"

namespace cordon {

void CaseProcess::follow(pid_t process) {
  const journal::CaseProcess& shared = slot_.channels.journal().state.case_process;
  const auto is_unexpected_exit = [this, expected = shared.expected_status.load()] {
    return WEXITSTATUS(tracer_->exit_status().value_or(0)) != expected;
  };
  process_ = process;
  has_reported_ = false;
  tracer_.emplace(process, slot_.stack_reader, TracerHooks{.wants_exit_stack = is_unexpected_exit});
  tracer_->expect_signal(shared.expected_signal);
}

bool CaseProcess::answer_call(pid_t parent, pid_t caller) {
  const journal::State& state = slot_.channels.journal().state;
  const pid_t process = state.case_process.pid;
  // The main process names itself while its framework handles a fault.
  const bool is_main = process == parent;
  if (process == 0 || (!is_main && process_info(process).value_or(ProcessInfo()).parent != parent)) return false;
  const int signal = state.caller_signal;
  transcript_.catch_up();
  if (is_main || process != process_ || signal == journal::CaseProcess::has_begun) follow(process);
  if (signal == journal::CaseProcess::has_begun) {
    tracer_->attach();
  } else if (signal == journal::CaseProcess::has_hung) {
    tracer_->capture(process, "timed out", Fault{Fault::Kind::hang});
  } else if (signal == 0) {
    tracer_->capture_without_core(caller, "exited");
  } else if (signal != state.case_process.expected_signal) {
    tracer_->capture(caller, "crashed", Fault::of_signal(signal));
  }
  report_evidence(!is_main);
  if (is_main) tracer_.reset();
  return true;
}

bool CaseProcess::take_stop(pid_t thread, int status) {
  if (!tracer_ || !WIFSTOPPED(status) || syscall(SYS_tgkill, process_, thread, 0) != 0) return false;
  // First, since the framework goes on to the next case as soon as the child has ended.
  transcript_.catch_up();
  tracer_->on_stop(thread, status);
  report_evidence(true);
  return true;
}

void CaseProcess::report_evidence(bool is_child) {
  std::optional<Evidence>& evidence = tracer_->evidence();
  if (!evidence || std::exchange(has_reported_, true)) return;
  if (evidence->fault && is_child) transcript_.take({Arrival::Kind::out, evidence->snapshot.unflushed.out});
  const Fault fault = evidence->fault.value_or(Fault());
  transcript_.reader().on_caught_fault(
      {Failure::Kind::crash, Stage::unknown, describe(fault), std::move(evidence->snapshot.stacks), fault});
}

}  // namespace cordon
