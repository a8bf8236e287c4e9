#include "child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <utmp.h>

#include <array>
#include <cordon/client.hpp>
#include <csignal>
#include <cstdlib>
#include <set>

#include "system.hpp"

namespace cordon::terminal {
namespace {

using Words = std::vector<std::string>;

enum class Phase : int { terminal, directory, exec };

struct StartError {
  Phase phase;
  int number;
};

// The screen reads UTF-8, so the program must write it.
Words locale_changes() {
  for (const std::string name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = std::getenv(name.c_str());
    if (value == nullptr || *value == '\0') continue;
    if (strcasestr(value, "utf-8") != nullptr || strcasestr(value, "utf8") != nullptr) return {};
    if (name == "LC_ALL") return {"LC_ALL=C.UTF-8"};
    break;
  }
  return {"LC_CTYPE=C.UTF-8"};
}

Words environment_for(const Program& program) {
  Words environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  for (const Words& changes :
       {Words{"TERM=xterm-256color", "COLUMNS", "LINES"}, locale_changes(), program.environment}) {
    for (const std::string& change : changes) {
      const std::string prefix = change.substr(0, change.find('=')) + '=';
      std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
      if (change.starts_with(prefix)) environment.push_back(change);
    }
  }
  return environment;
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec, perhaps in a copy of a program with threads: it must not allocate. Returns on failure.
Phase become(const Program& program, const char* device, char* const* arguments, char** environment) {
  const int terminal = open(device, O_RDWR | O_NOCTTY);
  if (terminal < 0 || login_tty(terminal) != 0) return Phase::terminal;
  if (!program.directory.empty() && chdir(program.directory.c_str()) != 0) return Phase::directory;
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // execvpe would search the harness's PATH, not the program's.
  environ = environment;
  execvp(arguments[0], arguments);
  return Phase::exec;
}

std::string text_of(StartError error, const Program& program) {
  const std::string doing = error.phase == Phase::terminal    ? "give a terminal to"
                            : error.phase == Phase::directory ? "enter the folder " + program.directory + " to run"
                                                              : "run";
  return fmt::format("cannot {} {}: {}", doing, program.command.front(), std::strerror(error.number));
}

}  // namespace

Child::Child(const Program& program, const std::string& device) {
  if (program.command.empty()) throw Error("the program's command is empty");
  const Words environment = environment_for(program);
  std::vector<char*> environment_pointers = pointers_to(environment);
  const std::vector<char*> arguments = pointers_to(program.command);
  // Carries the go-ahead one way, and an error back.
  std::array<int, 2> ends{};
  checked("starting the program", [&] { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()); });
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  char go = 0;

  pid_ = checked("starting the program", fork);
  if (pid_ == 0) {
    ours.reset();
    // If the harness died before this call, the go-ahead never comes.
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    if (uninterrupted([&] { return read(theirs.get(), &go, 1); }) != 1) _exit(127);
    const StartError error{become(program, device.c_str(), arguments.data(), environment_pointers.data()), errno};
    send(theirs.get(), &error, sizeof error, MSG_NOSIGNAL);
    _exit(127);
  }

  theirs.reset();
  try {
    client::observe_child(pid_);
    send(ours.get(), &go, 1, MSG_NOSIGNAL);
    StartError error{};
    if (uninterrupted([&] { return read(ours.get(), &error, sizeof error); }) > 0) throw Error(text_of(error, program));
  } catch (...) {
    kill_all();
    throw;
  }
}

std::optional<Ending> Child::ending() const {
  siginfo_t info{};
  checked("waiting for the program (nothing else may reap it, and SIGCHLD must not be ignored)",
          [&] { return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT); });
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return Ending{info.si_status};
  if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) return Ending{128 + info.si_status, info.si_status};
  return std::nullopt;
}

// Not SIGHUP, on which editors leave rescue files behind.
void Child::kill_all() {
  siginfo_t info{};
  const bool still_ours = waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (!still_ours) return;
  // One of them may fork between the scan and the kill.
  std::set<pid_t> killed;
  for (std::size_t known = 1; known != killed.size();) {
    known = killed.size();
    for (const pid_t member : scanner_.processes_of(pid_)) {
      if (killed.insert(member).second) kill(member, SIGKILL);
    }
  }
  kill(pid_, SIGKILL);
  uninterrupted([&] { return waitpid(pid_, nullptr, 0); });
}

}  // namespace cordon::terminal
