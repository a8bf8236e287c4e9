#include "executor/launch/startup_check.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "isolation/process_tree.hpp"

namespace cordon {

void StartupCheck::note_hazard(std::string_view hazard) {
  if (hazard.empty() || !hazard_.empty()) return;
  hazard_ = hazard;
  const bool in_main =
      journal_.settings.fork_point != journal::ForkPoint::before_main && journal_.state.main_entered != 0;
  remaining_route_ = in_shared_setup_ ? Route::fork_at_case : in_main ? Route::fork_before_main : Route::exec;
}

void StartupCheck::on_mark() {
  const std::array allowed{journal_.settings.server_socket};
  note_hazard(hazard_held_by(server_.process(), allowed, Channels::journal_name));
  if (in_shared_setup_) {
    const auto process = process_info(server_.process());
    if (process && process->threads > 1) note_hazard("leaves a thread running");
    if (active_sandbox_ != nullptr && active_sandbox_->has_traces()) note_hazard("writes what the sandbox throws away");
    const std::vector<ProcessInfo> tree = descendants();
    if (std::ranges::count_if(tree, [](const ProcessInfo& one) { return !one.has_ended(); }) > 1) {
      note_hazard("leaves a process running");
    }
  } else if (server_.registry() != nullptr && hazard_.empty()) {
    note_hazard(server_.read_registry(journal_));
    in_shared_setup_ = journal_.gtest.shares_setup && hazard_.empty();
    if (in_shared_setup_) return;
  }
  at_fork_point_ = true;
}

AfterCall StartupCheck::on_system_call(const SystemCall& call) {
  if (call.arguments[0] != journal::own_call_mark) {
    if (call.number == SYS_getpid && harmless_pid_reads_-- > 0) return AfterCall::report_calls;
    if (call.number == SYS_gettid && !sanitized_ && is_called_by_libcxx(server_.process()))
      return AfterCall::report_calls;
    const std::string_view hazard = hazard_of(call, sanitized_);
    // With --share-setup the set-up may make any call. Only what it still holds at its end is a hazard.
    journal_.gtest.spares_teardown |= in_shared_setup_ && !hazard.empty();
    if (!in_shared_setup_) note_hazard(hazard);
  } else if (call.number == SYS_getppid) {
    on_mark();
  }
  if (!hazard_.empty()) return AfterCall::ignore_calls;
  return at_fork_point_ ? AfterCall::detach : AfterCall::report_calls;
}

}  // namespace cordon
