// Records that the process has begun to exit or to crash. A process that cannot be traced, because it checks for
// leaks, also asks the executor to take its stacks.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using Exit = void(int);
std::atomic<Exit*> next_exit;
std::atomic<Exit*> next_raw_exit;

void call_executor(int signal) {
  const int saved_errno = errno;
  journal::State& state = shared->state;
  const auto self = static_cast<std::uint32_t>(syscall(SYS_gettid));
  for (std::uint32_t other = 0; !state.stack_caller.compare_exchange_strong(other, self); other = 0) {
    await_change(state.stack_caller, other, 10);
  }
  state.caller_signal = signal;
  wake_executor();
  // Bounded, because a test that has changed its user cannot wake the executor.
  for (int seconds = 0; seconds < 120 && state.stack_caller == self; ++seconds) {
    await_change(state.stack_caller, self, 1000);
  }
  errno = saved_errno;
}

bool is_case_process() { return shared != nullptr && syscall(SYS_getpid) == shared->state.case_process.pid; }

void call_for_stacks(int signal) {
  if (shared == nullptr || !shared->settings.call_for_stacks) return;
  if (owns_journal() || is_case_process()) call_executor(signal);
}

void call_for_exit_stacks(int status) {
  if (shared == nullptr || !shared->settings.call_for_stacks) return;
  if (!is_case_process() || (status & 0xff) != shared->state.case_process.expected_status) call_for_stacks(0);
}

void note_exit() {
  if (owns_journal()) shared->state.exit_called = 1;
}

void on_fatal_signal(int signal) {
  call_for_stacks(signal);
  raise(signal);  // SA_RESETHAND has restored the default action
}

void on_sanitizer_stop() {
  append(journal::Record::Kind::sanitizer_stop);
  // A tracer would take this for an ordinary exit.
  owns_journal() ? call_executor(0) : call_for_stacks(0);
}

}  // namespace

void install_exit_hooks() {
  next_definition(next_exit, "exit");
  next_definition(next_raw_exit, "_exit");
  if (shared->settings.sanitized) {
    using SetCallback = void(void (*)());
    auto* const set_callback = reinterpret_cast<SetCallback*>(dlsym(RTLD_DEFAULT, "__sanitizer_set_death_callback"));
    if (set_callback != nullptr) set_callback(on_sanitizer_stop);
  }
  if (!shared->settings.call_for_stacks) return;
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fatal_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
    sigaction(signal, &action, nullptr);
  }
}

void begin_case_process(int expected_signal, int expected_status) {
  if (shared == nullptr || !is_journal_owner(syscall(SYS_getppid))) return;
  journal::CaseProcess& process = shared->state.case_process;
  process.expected_signal = expected_signal;
  process.expected_status = expected_status;
  process.pid = static_cast<std::int32_t>(syscall(SYS_getpid));
  if (!shared->settings.call_for_stacks) call_executor(journal::CaseProcess::has_begun);
}

void report_case_process_hung() {
  if (owns_journal() && shared->state.case_process.pid != 0) call_executor(journal::CaseProcess::has_hung);
}

void end_case_process() {
  if (owns_journal()) shared->state.case_process.pid = 0;
}

void report_handled_fault(int signal) {
  if (!owns_journal() || !shared->settings.call_for_stacks) return;
  shared->state.case_process.pid = static_cast<std::int32_t>(syscall(SYS_getpid));
  call_executor(signal);
  end_case_process();
}

CORDON_INTERPOSE void exit(int status) noexcept {
  note_exit();
  append(journal::Record::Kind::exit_entered);
  call_for_exit_stacks(status);
  prepare_framework_exit();
  next_definition(next_exit, "exit")(status);
  __builtin_unreachable();
}

CORDON_INTERPOSE void _exit(int status) {
  note_exit();
  call_for_exit_stacks(status);
  next_definition(next_raw_exit, "_exit")(status);
  __builtin_unreachable();
}

}  // namespace cordon::preload
