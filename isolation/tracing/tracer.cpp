#include "isolation/tracing/tracer.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/program_image.hpp"

namespace cordon {
namespace {

constexpr int system_call_stop = SIGTRAP | 0x80;
constexpr long options =
    PTRACE_O_TRACEEXIT | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
constexpr long fork_options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

// The call that a thread at its exit stop is in, or -1.
long system_call_of(pid_t thread) {
  return std::strtol(read_file(fmt::format("/proc/{0}/task/{0}/syscall", thread)).value_or("-1").c_str(), nullptr, 10);
}

}  // namespace

void Tracer::follow_children() {
  descendants_.emplace(reader_, hooks_.on_child_crash);
  if (why_untraced_.empty()) ptrace(PTRACE_SETOPTIONS, process_, nullptr, options | fork_options);
}

bool Tracer::attach() {
  // It may be traced already, as another process's child.
  const bool attached = ptrace(PTRACE_SEIZE, process_, nullptr, options | (descendants_ ? fork_options : 0)) == 0 ||
                        status_number(process_, "TracerPid") == static_cast<std::uint64_t>(getpid());
  why_untraced_ = attached ? "" : fmt::format("ptrace was refused: {}", std::strerror(errno));
  return attached;
}

void Tracer::attach_other_threads() const {
  for (const pid_t thread : numbered_entries(fmt::format("/proc/{}/task", process_))) {
    if (thread != process_) ptrace(PTRACE_SEIZE, thread, nullptr, options);
  }
}

void Tracer::on_stop(pid_t thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  const long delivered = event == 0 && signal != system_call_stop ? signal : 0;
  saw_oversized_write_ |= delivered == SIGXFSZ;
  // A clone that is not a thread is traced at first too.
  const bool is_own = thread == process_ || syscall(SYS_tgkill, process_, thread, 0) == 0;
  if (!is_own && descendants_) return descendants_->on_stop(thread, status);
  bool stays = why_untraced_.empty() && is_own;
  if (stays && event == PTRACE_EVENT_STOP && stops_process(signal)) return resume(thread, PTRACE_LISTEN, 0);
  if (stays && event == PTRACE_EVENT_EXIT) on_exit(thread);
  if (stays && event == PTRACE_EVENT_EXEC) stays = stays_after_exec();
  if (stays && signal == system_call_stop) stays = stays_after_call(thread);
  if (stays && delivered != 0) on_signal(thread, signal);
  // A process that dies traced has a readable pidfd before its parent may reap it.
  if (stays && event != PTRACE_EVENT_EXIT) {
    resume(thread, reporting_calls_ && thread == process_ ? PTRACE_SYSCALL : PTRACE_CONT, delivered);
  } else {
    ptrace(PTRACE_DETACH, thread, nullptr, delivered);
  }
}

bool Tracer::stays_after_exec() {
  handled_faults_.clear();
  exit_status_.reset();
  if (++execs_ == 1 && hooks_.on_system_call) {
    reporting_calls_ = true;
    return true;
  }
  // A script or a wrapper may end by becoming a program that cannot be traced.
  const std::string_view obstacle = obstacle_to_tracing(process_, ProgramImage(fmt::format("/proc/{}/exe", process_)));
  if (!obstacle.empty()) why_untraced_ = fmt::format("the process was not traced, because {}", obstacle);
  return obstacle.empty();
}

bool Tracer::stays_after_call(pid_t thread) {
  // Stops alternate between a call's entry and its exit. Only Linux 5.3 and later can say which one this is.
  is_in_call_ = !is_in_call_;
  const std::optional<SystemCall> call = is_in_call_ ? entered_call_of(thread) : std::nullopt;
  if (!call) return true;
  const AfterCall next = hooks_.on_system_call(*call);
  reporting_calls_ = next == AfterCall::report_calls;
  if (next == AfterCall::detach) why_untraced_ = "the process was not traced, so that it can attach to itself";
  return next != AfterCall::detach;
}

void Tracer::on_signal(pid_t thread, int signal) {
  if (evidence_ || stops_process(signal) || is_one_of(signal, {SIGCHLD, SIGCONT, SIGURG, SIGWINCH})) return;
  if (signal == expected_signal_) return;
  const bool fatal = !is_caught_or_ignored(thread, signal);
  if (!fatal && !is_fault(signal)) return;
  const Position position = position_of(thread).value_or(Position{});
  const Fault fault = fault_of(thread, signal, position);
  if (!fatal) {
    handled_faults_[thread] = {fault, position};
    if (hooks_.on_handled_fault) hooks_.on_handled_fault(thread, fault);
    return;
  }
  // A handler that raises its signal again gets it on return, where the fault was, but without its address.
  const auto earlier = handled_faults_.find(thread);
  const bool repeats = earlier != handled_faults_.end() && earlier->second.fault.signal == signal &&
                       earlier->second.position.instruction == position.instruction && !fault.has_address;
  capture(thread, "crashed", repeats ? earlier->second.fault : fault);
}

// A thread that was killed by another's exit may reach its stop first, and would then be missing from the stacks.
std::optional<pid_t> Tracer::exiting_thread(pid_t stopped) const {
  const long call = system_call_of(stopped);
  if (call == SYS_exit_group) return stopped;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(call == SYS_exit ? 0 : 200);
  while (std::chrono::steady_clock::now() < deadline) {
    const std::vector<pid_t> threads = numbered_entries(fmt::format("/proc/{}/task", process_));
    for (const pid_t thread : threads) {
      const long its_call = system_call_of(thread);
      if (its_call == SYS_exit_group) return thread;
      if (its_call == SYS_execve) return std::nullopt;
    }
    if (threads.size() < 2) break;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return std::nullopt;
}

void Tracer::on_exit(pid_t thread) {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &message);
  const auto status = static_cast<int>(message);
  if (exit_status_.value_or(0) == 0) exit_status_ = status;
  if (evidence_ || (WIFSIGNALED(status) && WTERMSIG(status) == expected_signal_)) return;
  if (WIFSIGNALED(status)) {
    capture(process_, "killed", Fault::of_signal(WTERMSIG(status)));
  } else if (const auto exiting = hooks_.wants_exit_stack() ? exiting_thread(thread) : std::nullopt) {
    capture_without_core(*exiting, "exited");
  } else {
    handled_faults_.erase(thread);
  }
}

void Tracer::capture(pid_t first_thread, const std::string& label, std::optional<Fault> fault, bool deserves_core) {
  if (evidence_) return;
  SnapshotRequest request{process_, first_thread, label, {}, fault ? fault->signal : 0, deserves_core};
  for (const auto& [thread, handled] : handled_faults_) request.faults[thread] = handled.position;
  evidence_ = {take_snapshot(request, reader_), std::move(fault)};
  if (const pid_t thread = evidence_->snapshot.thread_in_fault_handler; thread != 0) {
    evidence_->fault = handled_faults_[thread].fault;
  }
}

bool Tracer::capture_stuck_fault_handler() {
  for (auto& [thread, handled] : handled_faults_) {
    // A lock is what a handler deadlocks on. Each fault is examined once, since that interrupts the threads.
    if (evidence_ || system_call_of(thread) != SYS_futex || ++handled.checks != 2) continue;
    capture_without_core(thread, "");
    if (evidence_->fault) return true;
    evidence_.reset();
  }
  return false;
}

}  // namespace cordon
