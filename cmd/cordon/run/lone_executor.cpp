#include "run/lone_executor.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace cordon {

SignalChange::SignalChange(int signal, void (*handler)(int)) : signal_(signal) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigaction(signal, &action, &before_);
}

SignalChange::~SignalChange() { sigaction(signal_, &before_, nullptr); }

LoneExecutor::LoneExecutor(const std::filesystem::path& executor) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&ending, number);
  signals_ = Descriptor(checked("watching for signals", [&] { return signalfd(-1, &ending, SFD_CLOEXEC); }));

  Pipe down = make_pipe();
  Pipe up = make_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, down.read_end.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, up.write_end.get(), STDOUT_FILENO);
  std::string path = executor;
  const std::array<char*, 2> words{path.data(), nullptr};
  const int error = posix_spawn(&pid_, path.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting " + path);
  requests_ = std::move(down.write_end);
  reports_ = std::move(up.read_end);
  sigprocmask(SIG_BLOCK, &ending, &mask_before_);
}

LoneExecutor::~LoneExecutor() {
  requests_ = Descriptor();
  reports_ = Descriptor();
  retry_interrupted([&] { return waitpid(pid_, nullptr, 0); });
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

void LoneExecutor::send(const Request& request) {
  std::string bytes;
  encode(request, bytes);
  if (!write_all(requests_.get(), bytes)) throw_system_error("writing to an executor");
}

Report LoneExecutor::receive() {
  for (;;) {
    if (auto report = decoder_.next()) return std::move(*report);
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {reports_.get(), POLLIN, 0}}};
    checked("waiting for an executor", [&] { return poll(watched.data(), watched.size(), -1); });
    if (signalfd_siginfo signal{}; watched[0].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0) {
      throw Interrupted(static_cast<int>(signal.ssi_signo));
    }
    std::array<char, 65536> bytes;
    const auto size =
        checked("reading from an executor", [&] { return read(reports_.get(), bytes.data(), bytes.size()); });
    if (size == 0) throw ProtocolError("an executor ended before it had answered");
    decoder_.feed({bytes.data(), static_cast<std::size_t>(size)});
  }
}

void LoneExecutor::ask(const Request& request, const std::function<void(Report)>& take) {
  if (!std::exchange(greeted_, true)) {
    const Report greeting = receive();
    const auto* const hello = std::get_if<Hello>(&greeting);
    if (hello == nullptr || hello->version != protocol_version) throw ProtocolError("an executor of another release");
    send(Hello{});
  }
  send(request);
  for (Report report = receive(); !std::holds_alternative<Done>(report); report = receive()) take(std::move(report));
}

}  // namespace cordon
