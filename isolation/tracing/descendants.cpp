#include "isolation/tracing/descendants.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "isolation/process_tree.hpp"
#include "isolation/text.hpp"
#include "isolation/tracing/snapshot.hpp"
#include "isolation/tracing/tracee.hpp"

namespace cordon {
namespace {

// A test may crash its children by the thousand, on purpose.
constexpr std::size_t most_crashes_examined = 32;

// GoogleTest captures standard error in a file of this name before it starts the child of a death test.
bool is_death_test(pid_t process) {
  std::error_code gone;
  return holds(std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", process), gone).native(), "captured_stream.");
}

}  // namespace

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
  if (!is_fault(signal) || crashed_.size() == most_crashes_examined) return;
  const auto id = static_cast<pid_t>(status_number(thread, "Tgid"));
  // A program's own handler may mend a fault. One that a fork has inherited is usually the test framework's.
  if (is_caught_or_ignored(thread, signal) && !process_info(id).value_or(ProcessInfo()).is_plain_fork) return;
  if (!crashed_.insert(id).second) return;
  const std::string process = fmt::format("process {} ({})", id, command_of(thread));
  const Fault fault = fault_of(thread, signal, position_of(thread).value_or(Position{}));
  std::vector<Stack> stacks = take_snapshot({id, thread, "crashed", {}, signal}, reader_).stacks;
  mark_other_process(stacks, process);
  on_crash_(fmt::format("{} in {}", describe(fault), process), std::move(stacks));
}

}  // namespace cordon
