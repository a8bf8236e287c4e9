#include "executor/calls/tracked_processes.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isolation/program_image.hpp"

namespace cordon {

Fault ending_of(int status, const std::optional<Evidence>& evidence) {
  if (evidence && evidence->fault && evidence->snapshot.thread_in_fault_handler != 0) return *evidence->fault;
  if (WIFEXITED(status)) return Fault::of_exit(WEXITSTATUS(status));
  return evidence && evidence->fault ? *evidence->fault : Fault::of_signal(WTERMSIG(status));
}

bool TrackedProcess::has_ended() const {
  if (wait_status) return true;
  const auto now = process_info(process.pid);
  if (!now || now->start_time != process.start_time) return true;
  // If waitpid is going to report its status, wait for that.
  const bool is_reported = spawned || (tracer && tracer->why_untraced().empty() && !tracer->exit_status());
  return now->has_ended() && !is_reported;
}

Fault TrackedProcess::how_it_ended() {
  const std::optional<int> status = wait_status || !tracer ? wait_status : tracer->exit_status();
  return status ? ending_of(*status, tracer ? tracer->evidence() : std::nullopt) : Fault{};
}

std::string TrackedProcess::fault() {
  return tracer && tracer->evidence() && tracer->evidence()->fault ? describe(*tracer->evidence()->fault) : "";
}

Snapshot TrackedProcess::take_stacks(StackReader& reader) {
  Snapshot snapshot;
  if (tracer && tracer->evidence()) {
    snapshot = tracer->evidence()->snapshot;
  } else if (!has_ended()) {
    snapshot = take_snapshot({process.pid, process.pid}, reader);
  } else {
    snapshot.why_no_stack = tracer ? tracer->why_untraced() : "the process was not traced";
  }
  const std::string name = command.empty() ? "" : " (" + command + ")";
  mark_other_process(snapshot.stacks, fmt::format("process {}{}", process.pid, name));
  return snapshot;
}

TrackedProcess* TrackedProcesses::find(pid_t pid) {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? &found->second : nullptr;
}

TrackedProcess& TrackedProcesses::add(const ProcessInfo& process) {
  processes_.erase(process.pid);
  return processes_.try_emplace(process.pid, TrackedProcess{process, command_of(process.pid)}).first->second;
}

void TrackedProcesses::trace(TrackedProcess& tracked, std::function<bool()> wants_exit_stack) {
  const ProgramImage image(fmt::format("/proc/{}/exe", tracked.process.pid));
  // The image says nothing about a spawned or observed process, which has not reached its exec yet.
  if (tracked.tracer || (!tracked.spawned && !tracked.is_observed && (image.checks_leaks() || image.imports("ptrace"))))
    return;
  Tracer& tracer = tracked.tracer.emplace(tracked.process.pid, reader_, TracerHooks{std::move(wants_exit_stack)});
  if (tracer.attach()) tracer.attach_other_threads();
}

bool TrackedProcesses::take_status(pid_t thread, int status) {
  if (!WIFSTOPPED(status)) {
    TrackedProcess* const tracked = find(thread);
    if (tracked != nullptr) tracked->wait_status = status;
    return tracked != nullptr;
  }
  for (auto& [pid, tracked] : processes_) {
    if (!tracked.tracer || tracked.wait_status || syscall(SYS_tgkill, pid, thread, 0) != 0) continue;
    tracked.tracer->on_stop(thread, status);
    return true;
  }
  return false;
}

}  // namespace cordon
