#include "executors/executor_process.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "isolation/environment.hpp"
#include "isolation/spawn.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_noise = std::size_t{1} << 16;
constexpr std::size_t longest_stray_output = 400;

// Each executor costs up to three descriptors. Returns the limit that tests are to have.
rlimit raise_descriptor_limit() {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit raised{usual.rlim_max, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return usual;
}

// Runs between fork and exec.
bool detach(const rlimit& descriptors) {
  prctl(PR_SET_PDEATHSIG, SIGTERM, 0, 0, 0);  // a launcher that waits in a queue would not see its pipes close
  setrlimit(RLIMIT_NOFILE, &descriptors);
  return setsid() > 0;  // Ctrl-C must not cut the line on which the tests are cancelled
}

// These lead to something on this machine alone.
bool stays_here(std::string_view variable) {
  static constexpr std::array starts{"DBUS_", "DISPLAY=", "MAKEFLAGS=", "SSH_", "WAYLAND_DISPLAY=", "XDG_RUNTIME_DIR="};
  return std::ranges::any_of(starts, [&](const char* start) { return variable.starts_with(start); });
}

}  // namespace

ExecutorProcess::ExecutorProcess(const Node& node) : is_local_(node.is_local()), has_spoken_(is_local_) {
  static const rlimit usual_descriptors = raise_descriptor_limit();
  const std::string& word = node.command.front();
  Environment environment = Environment::of_this_process();
  environment.apply(node.unset_variables);
  Pipe down = make_pipe();
  Pipe up = make_pipe();
  if (!is_local_) errors_ = make_memory_file("launcher");
  SpawnPlan plan{.command = node.command,
                 .environment = environment.entries(),
                 .out = up.write_end.get(),
                 .err = errors_ ? errors_.get() : STDERR_FILENO,
                 .restrictions = {[] { return detach(usual_descriptors); }},
                 .leads_group = false,
                 .in = down.read_end.get()};
  if (!is_local_) plan.command.front() = environment.find_program(word, ".");
  Spawned spawned(plan);
  pid_ = spawned.pid();
  spawned.release();
  if (const int error = spawned.await_exec(); error != 0) {
    retry_interrupted([&] { return waitpid(pid_, nullptr, 0); });
    throw std::system_error(error, std::generic_category(), "starting " + word);
  }
  requests = std::move(down.write_end);
  reports = std::move(up.read_end);
}

Hello ExecutorProcess::hello(std::size_t slot, std::size_t slots) const {
  if (is_local_) return {.slot = static_cast<std::uint32_t>(slot), .slots = static_cast<std::uint32_t>(slots)};
  Hello greeting{.environment = Environment::of_this_process().entries()};
  std::erase_if(greeting.environment, stays_here);
  return greeting;
}

void ExecutorProcess::feed(std::string_view bytes) {
  if (has_spoken_) return decoder_.feed(bytes);
  const std::size_t start = noise_.append(bytes).find(message_marker);
  has_spoken_ = start != std::string::npos || noise_.size() > most_noise;
  if (!has_spoken_) return;
  decoder_.feed(std::string_view(noise_).substr(start == std::string::npos ? 0 : start));
  noise_.clear();
}

void ExecutorProcess::ask_to_end() const {
  if (status_) return;
  kill(-pid_, is_local_ ? SIGKILL : SIGTERM);
  kill(-pid_, SIGCONT);
}

bool ExecutorProcess::has_ended() const {
  siginfo_t change{};
  return status_ || waitid(P_PID, static_cast<id_t>(pid_), &change, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         change.si_pid != 0;
}

void ExecutorProcess::await_end(std::chrono::steady_clock::time_point deadline) const {
  // Not a pidfd, nor Boost.Process, which waits on one: Linux 4.18 has none.
  sigset_t child_signal;
  sigset_t before;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, &before);
  for (Duration left; !has_ended() && (left = deadline - std::chrono::steady_clock::now()) > Duration::zero();) {
    const timespec timeout{left / std::chrono::seconds(1), (left % std::chrono::seconds(1)).count()};
    sigtimedwait(&child_signal, nullptr, &timeout);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

int ExecutorProcess::reap() {
  if (status_) return *status_;
  if (!has_ended()) kill(-pid_, SIGKILL);
  retry_interrupted([&] { return waitpid(pid_, &status_.emplace(), 0); });
  return *status_;
}

std::string ExecutorProcess::stray_output() const {
  std::string text = noise_;
  if (errors_) text += read_file(fmt::format("/proc/self/fd/{}", errors_.get())).value_or("");
  std::erase(text, '\r');
  text.erase(text.find_last_not_of('\n') + 1);
  text.erase(0, text.size() - std::min(text.size(), longest_stray_output));
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? text : ": " + text;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace cordon
