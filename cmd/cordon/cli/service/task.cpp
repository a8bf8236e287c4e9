#include "cli/service/task.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "executors/executor_process.hpp"

namespace cordon::service {
namespace {

Json response_to(const std::function<Json()>& work) {
  try {
    return success(work());
  } catch (const UsageError& error) {
    return failure({RpcError::Code::refused, error.what()});
  } catch (const Interrupted& interruption) {
    Json response = failure({RpcError::Code::internal, interruption.what()});
    response["error"]["data"]["signal"] = interruption.signal;
    return response;
  } catch (const std::exception& error) {
    return failure({RpcError::Code::internal, error.what()});
  }
}

// In the forked child, which must unwind nothing of its parent's.
[[noreturn]] void carry_out(const std::function<Json()>& work, int output, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGTERM, 0, 0, 0);
  std::signal(SIGINT, SIG_DFL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  dup2(output, STDOUT_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  write_all(STDOUT_FILENO, '\n' + dumped(response_to(work)) + '\n');
  _exit(0);
}

}  // namespace

Task::Task(const std::function<Json()>& work, std::function<void(Json)> on_line, std::function<void(Json)> on_end)
    : on_line_(std::move(on_line)), on_end_(std::move(on_end)) {
  Pipe pipe = make_pipe();
  // An early cancellation waits until the child no longer ignores it.
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  sigaddset(&held, SIGINT);
  sigprocmask(SIG_BLOCK, &held, &before);
  pid_ = fork();
  // In a group of its own, it gets each signal once, as does a build that it starts. Both sides set the group,
  // since either may run first.
  if (pid_ >= 0) setpgid(pid_, 0);
  if (pid_ == 0) {
    pipe.read_end = Descriptor();
    carry_out(work, pipe.write_end.get(), before);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid_ < 0) throw_system_error("starting a process");
  output_ = std::move(pipe.read_end);
}

Task::~Task() {
  interrupt(SIGTERM);
  output_ = Descriptor();
  if (pid_ != 0) retry_interrupted([&] { return waitpid(pid_, nullptr, 0); });
}

void Task::interrupt(int signal) const {
  if (pid_ != 0) kill(-pid_, signal);
}

bool Task::pump() {
  std::array<char, 65536> block;
  const ssize_t size = checked("reading from a task", [&] { return read(output_.get(), block.data(), block.size()); });
  std::size_t end = unfinished_.size();
  std::size_t start = 0;
  unfinished_.append(block.data(), static_cast<std::size_t>(size));
  for (; (end = unfinished_.find('\n', end)) != std::string::npos; start = ++end) {
    Json line = Json::parse(std::string_view(unfinished_).substr(start, end - start), nullptr, false);
    if (line.contains("jsonrpc")) {
      response_ = std::move(line);
    } else if (line.is_object() && on_line_) {
      on_line_(std::move(line));
    }
  }
  unfinished_.erase(0, start);
  if (size > 0 && response_.is_null()) return true;
  int status = 0;
  const pid_t child = std::exchange(pid_, 0);
  retry_interrupted([&] { return waitpid(child, &status, 0); });
  if (response_.is_null()) {
    response_ = failure({RpcError::Code::internal, "its process " + describe_wait_status(status)});
    if (WIFSIGNALED(status)) response_["error"]["data"]["signal"] = WTERMSIG(status);
  }
  on_end_(std::move(response_));
  return false;
}

}  // namespace cordon::service
