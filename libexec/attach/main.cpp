// cordon-attach crash|exec DEBUGGER... -- COMMAND...
// For `cordon debug`: runs the command until one of its processes crashes, or until a child starts a program. It then
// starts the debugger with that process's id as its last argument. Debuggers do not follow many children reliably.
#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "isolation/environment.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/spawn.hpp"
#include "isolation/tracing/descendants.hpp"
#include "isolation/tracing/tracee.hpp"

namespace cordon {
namespace {

using Words = std::vector<std::string>;

// Lets it go, stopped. A fault happens again when the debugger resumes it, but a signal that was sent must be resent.
pid_t leave_stopped(pid_t thread, int signal) {
  const auto process = static_cast<pid_t>(status_number(thread, "Tgid"));
  siginfo_t cause{};
  ptrace(PTRACE_GETSIGINFO, thread, nullptr, &cause);
  syscall(SYS_tgkill, process, thread, SIGSTOP);
  ptrace(PTRACE_DETACH, thread, nullptr, nullptr);
  for (auto info = process_info(thread); info && info->state != 'T' && info->state != 'Z'; info = process_info(thread))
    std::this_thread::yield();
  if (signal != 0 && cause.si_code <= 0) syscall(SYS_tgkill, process, thread, signal);
  return process;
}

// The process to debug, or zero if the command ends first.
pid_t trace_until(bool stops_at_exec, Spawned& command) {
  constexpr long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
  checked("tracing the test", [&] { return ptrace(PTRACE_SEIZE, command.pid(), nullptr, options); });
  command.release();
  for (int status = 0;;) {
    const pid_t thread = checked("waiting for the test", [&] { return waitpid(-1, &status, __WALL); });
    if (!WIFSTOPPED(status) && thread == command.pid()) return 0;
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    const int signal = event == 0 ? WSTOPSIG(status) : 0;
    if (stops_at_exec && event == PTRACE_EVENT_EXEC && thread != command.pid()) return leave_stopped(thread, 0);
    if (may_be_crash(thread, signal) && !is_death_test(thread)) return leave_stopped(thread, signal);
    resume(thread, event == PTRACE_EVENT_STOP && stops_process(WSTOPSIG(status)) ? PTRACE_LISTEN : PTRACE_CONT, signal);
  }
}

// The debugger takes this process's place, since Linux may let it attach only to its own descendants.
int become_debugger(bool stops_at_exec, Words debugger, Words words) {
  const Environment environment = Environment::of_this_process();
  words.front() = environment.find_program(words.front(), std::filesystem::current_path());
  become_subreaper();
  Spawned command({.command = std::move(words),
                   .environment = environment.entries(),
                   .out = STDOUT_FILENO,
                   .err = STDERR_FILENO,
                   .in = STDIN_FILENO,
                   .in_foreground = true});
  // The end of this thread detaches from all the other processes.
  const pid_t process = std::async(std::launch::async, trace_until, stops_at_exec, std::ref(command)).get();
  if (process == 0) throw std::runtime_error(command.failure().value_or("the test has ended, and no process crashed"));
  debugger.push_back(std::to_string(process));
  std::vector<char*> arguments(debugger.size() + 1);
  std::ranges::transform(debugger, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments.front(), arguments.data());
  throw_system_error("starting " + debugger.front());
}

int run(const Words& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes - words.begin() < 2 || words.end() - dashes < 2)
    throw std::runtime_error("usage: cordon-attach crash|exec DEBUGGER... -- COMMAND...");
  become_subreaper();
  const pid_t child = checked("starting a process", fork);
  if (child == 0)
    return become_debugger(words.front() == "exec", {words.begin() + 1, dashes}, {dashes + 1, words.end()});
  std::signal(SIGINT, SIG_IGN);
  int status = 0;
  checked("waiting for the debugger", [&] { return waitpid(child, &status, 0); });
  kill_descendants();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace
}  // namespace cordon

int main(int count, char** words) {
  try {
    return cordon::run({words + 1, words + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "cordon-attach: {}\n", error.what());
    return 1;
  }
}
