#include "isolation/tracing/descendants.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "isolation/process_tree.hpp"
#include "isolation/text.hpp"
#include "isolation/tracing/snapshot.hpp"
#include "isolation/tracing/tracee.hpp"

namespace cordon {
namespace {

// A test may crash its children by the thousand, on purpose.
constexpr std::size_t most_crashes_examined = 32;

}  // namespace

// GoogleTest captures standard error in a file of this name before it starts the child of a death test.
bool is_death_test(pid_t thread) {
  std::error_code gone;
  return holds(std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", thread), gone).native(), "captured_stream.");
}

// A program's own handler usually mends a fault. One that a fork has inherited is usually the test framework's.
bool may_be_crash(pid_t thread, int signal) {
  if (!is_fault(signal)) return false;
  const auto process = process_info(static_cast<pid_t>(status_number(thread, "Tgid")));
  return !is_caught_or_ignored(thread, signal) || (process && process->is_plain_fork);
}

void Descendants::on_stop(pid_t thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_STOP && !threads_.contains(thread) && is_death_test(thread)) {
    return void(ptrace(PTRACE_DETACH, thread, nullptr, nullptr));
  }
  saw_any_ = true;
  if (!is_letting_go_ && event == PTRACE_EVENT_STOP && stops_process(signal)) return resume(thread, PTRACE_LISTEN, 0);
  const long delivered = event == 0 ? signal : 0;
  if (delivered != 0) on_signal(thread, signal);
  if (event == PTRACE_EVENT_EXIT) on_exit(thread);
  // A process that dies traced has a readable pidfd before its parent may reap it.
  if (event != PTRACE_EVENT_EXIT && (event != PTRACE_EVENT_EXEC || stays_after_exec(thread)) && !is_letting_go_) {
    threads_.insert(thread);
    resume(thread, PTRACE_CONT, delivered);
  } else {
    threads_.erase(thread);
    ptrace(PTRACE_DETACH, thread, nullptr, delivered);
  }
}

bool Descendants::stays_after_exec(pid_t process) {
  const ProgramImage image(fmt::format("/proc/{}/exe", process));
  lost_privileges_ |= image.gains_privileges() && geteuid() != 0;
  // A debugger may be about to attach to any of them.
  if (image.imports("ptrace") && !std::exchange(is_letting_go_, true)) {
    for (const pid_t thread : threads_) ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  }
  // doctest would take the tracer for a debugger, and break into it.
  return obstacle_to_tracing(process, image).empty() && !image.holds_text("dt-no-breaks");
}

void Descendants::on_signal(pid_t thread, int signal) {
  if (!may_be_crash(thread, signal)) return;
  const auto id = static_cast<pid_t>(status_number(thread, "Tgid"));
  const bool is_handled = is_caught_or_ignored(thread, signal);
  if (++(is_handled ? handled_examined_ : crashes_examined_) > most_crashes_examined) return void(handled_.erase(id));

  // A handler may raise a signal itself, or return to its fault.
  const Position position = position_of(thread).value_or(Position{});
  SnapshotRequest request{id, thread, "crashed", {}, signal};
  if (const auto earlier = handled_.find(id); earlier != handled_.end()) {
    if (earlier->second.position.instruction == position.instruction) return;
    request.faults[earlier->second.thread] = earlier->second.position;
  }
  Snapshot snapshot = take_snapshot(request, reader_);
  if (snapshot.thread_in_fault_handler != 0) return;

  const std::string process = fmt::format("process {} ({})", id, command_of(thread));
  std::string text = fmt::format("{} in {}", describe(fault_of(thread, signal, position)), process);
  mark_other_process(snapshot.stacks, process);
  handled_.erase(id);
  if (!is_handled) return on_crash_(std::move(text), std::move(snapshot.stacks));
  handled_[id] = {thread, position, std::move(text), std::move(snapshot.stacks)};
}

void Descendants::on_exit(pid_t thread) {
  const auto fault = std::ranges::find(handled_, thread, [](const auto& entry) { return entry.second.thread; });
  if (fault == handled_.end()) return;
  unsigned long status = 0;
  ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &status);
  if (status != 0) on_crash_(std::move(fault->second.text), std::move(fault->second.stacks));
  handled_.erase(fault);
}

}  // namespace cordon
