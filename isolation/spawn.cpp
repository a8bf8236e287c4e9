#include "isolation/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace cordon {
namespace {

struct SpawnError {
  enum class Step : std::uint8_t { restrict, enter, exec };
  Step step;
  int number;
};

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// A process group lasts while it has a member, and a zombie counts as one. This starts a child that founds a group
// and exits, so that another can join the group without leading it.
class FoundedGroup {
 public:
  FoundedGroup() {
    alignas(16) std::array<char, 16384> stack;
    const auto found = [](void* /*unused*/) { return setpgid(0, 0); };
    founder_ = checked("starting a process",
                       [&] { return clone(found, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, nullptr); });
  }
  FoundedGroup(const FoundedGroup&) = delete;
  FoundedGroup& operator=(const FoundedGroup&) = delete;
  ~FoundedGroup() {
    retry_interrupted([&] { return waitpid(founder_, nullptr, __WALL); });
  }

  [[nodiscard]] pid_t id() const { return founder_; }

 private:
  pid_t founder_ = 0;
};

void reset_signals() {
  // Raw system calls: libc's sigaction refuses its two internal signals, and its posix_spawn leaves them ignored.
  const std::array<unsigned long, 4> default_action{};
  for (int number = 1; number < NSIG; ++number)
    syscall(SYS_rt_sigaction, number, default_action.data(), nullptr, NSIG / 8);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

// Runs between fork and exec. It need not close cordon's own descriptors, since all of them close on exec.
[[noreturn]] void become(const SpawnPlan& plan, char* const* arguments, char* const* environment, int gate,
                         int errors) {
  if (!plan.in_foreground) prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  dup2(plan.in >= 0 ? plan.in : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(plan.out, STDOUT_FILENO);
  dup2(plan.err, STDERR_FILENO);
  for (const int descriptor : plan.inherited) fcntl(descriptor, F_SETFD, 0);
  if (!plan.in_foreground) reset_signals();

  char go = 0;
  if (read(gate, &go, 1) != 1) _exit(127);
  using Step = SpawnError::Step;
  const bool is_restricted = std::ranges::all_of(plan.restrictions, [](const auto& apply) { return apply(); });
  const auto enter = [&] { return plan.directory.empty() || chdir(plan.directory.c_str()) == 0; };
  const Step step = !is_restricted ? Step::restrict : !enter() ? Step::enter : Step::exec;
  if (step == Step::exec) execve(arguments[0], arguments, environment);
  const SpawnError error{step, errno};
  [[maybe_unused]] const ssize_t written = write(errors, &error, sizeof error);
  _exit(127);
}

}  // namespace

Spawned::Spawned(const SpawnPlan& plan) : program_(plan.command.front()), directory_(plan.directory) {
  const std::vector<char*> arguments = pointers_to(plan.command);
  const std::vector<char*> environment = pointers_to(plan.environment);
  Pipe gate = make_pipe();
  Pipe errors = make_pipe();
  fcntl(errors.read_end.get(), F_SETFL, O_NONBLOCK);
  std::optional<FoundedGroup> founded;
  const pid_t group = plan.leads_group ? 0 : founded.emplace().id();
  const auto fork_child = [&] {
    if (const pid_t child = checked("starting a process", fork); child != 0) return child;
    close(gate.write_end.get());
    become(plan, arguments.data(), environment.data(), gate.read_end.get(), errors.write_end.get());
  };
  pid_ = plan.fork_through ? plan.fork_through(fork_child) : fork_child();
  if (!plan.in_foreground) setpgid(pid_, group);
  gate_ = std::move(gate.write_end);
  errors_ = std::move(errors.read_end);
}

void Spawned::release() {
  write_all(gate_.get(), "g");
  gate_ = Descriptor();
}

int Spawned::await_exec() const {
  constexpr int most_milliseconds = 1000;
  pollfd closed{errors_.get(), POLLIN, 0};
  retry_interrupted([&] { return poll(&closed, 1, most_milliseconds); });
  SpawnError error{};
  return read(errors_.get(), &error, sizeof error) == sizeof error ? error.number : 0;
}

std::optional<std::string> Spawned::failure() const {
  SpawnError error{};
  if (read(errors_.get(), &error, sizeof error) != sizeof error) return std::nullopt;
  if (error.step == SpawnError::Step::restrict) {
    return fmt::format("cannot put {} in its sandbox or under its limits: {}", program_, std::strerror(error.number));
  }
  if (error.step == SpawnError::Step::enter)
    return fmt::format("cannot enter the folder {}: {}", directory_, std::strerror(error.number));
  const bool lacks_interpreter = error.number == ENOENT && access(program_.c_str(), F_OK) == 0;
  return fmt::format("cannot run {}: {}", program_,
                     lacks_interpreter ? "its interpreter does not exist" : std::strerror(error.number));
}

CommandEnd run_and_wait(const SpawnPlan& plan) {
  Spawned child(plan);
  child.release();
  int status = 0;
  checked("waiting for " + plan.command.front(), [&] { return waitpid(child.pid(), &status, 0); });
  return {status, child.failure()};
}

}  // namespace cordon
