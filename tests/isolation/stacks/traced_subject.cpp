#include "traced_subject.hpp"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr int no_event = 0;

// Runs between fork and exec.
[[noreturn]] void become(char* const* command) {
  const rlimit stack{8 << 20, 8 << 20};
  const rlimit core{0, 0};
  setrlimit(RLIMIT_STACK, &stack);
  setrlimit(RLIMIT_CORE, &core);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  setpgid(0, 0);
  raise(SIGSTOP);
  execv(command[0], command);
  _exit(127);
}

}  // namespace

std::filesystem::path built_subject(const std::string& name) {
  return std::filesystem::canonical(BUILT_SUBJECTS) / name;
}

TracedSubject::TracedSubject(const std::filesystem::path& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> command;
  command.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) command.push_back(argument.data());
  command.push_back(nullptr);

  process_ = checked("starting a subject", fork);
  if (process_ == 0) become(command.data());
  checked("waiting for a subject to stop", [&] { return waitpid(process_, nullptr, WUNTRACED); });
  constexpr long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;
  checked("tracing a subject", [&] { return ptrace(PTRACE_SEIZE, process_, nullptr, options); });
  kill(process_, SIGCONT);
}

TracedSubject::~TracedSubject() {
  kill(process_, SIGKILL);
  ptrace(PTRACE_CONT, stopped_, nullptr, nullptr);
  for (pid_t thread = 0; (thread = waitpid(-process_, nullptr, __WALL)) > 0;) {
    ptrace(PTRACE_CONT, thread, nullptr, nullptr);
  }
}

pid_t TracedSubject::run_to_signal() { return run_to_event(no_event); }

pid_t TracedSubject::run_to_exit() { return run_to_event(PTRACE_EVENT_EXIT); }

pid_t TracedSubject::run_to_event(int event) {
  while (true) {
    if (stopped_ != 0) ptrace(PTRACE_CONT, stopped_, nullptr, long{pending_signal_});
    int status = 0;
    stopped_ = checked("waiting for a subject", [&] { return waitpid(-process_, &status, __WALL); });
    if (!WIFSTOPPED(status)) continue;
    const int reached = status >> 16;
    pending_signal_ = reached == no_event ? WSTOPSIG(status) : 0;
    if (reached == event && pending_signal_ != SIGCONT) return stopped_;
  }
}

}  // namespace cordon
