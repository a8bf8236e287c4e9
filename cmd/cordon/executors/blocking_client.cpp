#include "executors/blocking_client.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>

#include "isolation/scratch.hpp"

namespace cordon {

BlockingClient::BlockingClient(const Node& node, Duration timeout)
    : process_(node), is_local_(node.is_local()), may_queue_(node.may_queue), timeout_(timeout) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&ending, number);
  signals_ = Descriptor(checked("watching for signals", [&] { return signalfd(-1, &ending, SFD_CLOEXEC); }));
  sigprocmask(SIG_BLOCK, &ending, &mask_before_);
}

BlockingClient::~BlockingClient() {
  using namespace std::chrono_literals;
  process_.requests = Descriptor();
  if (is_local_) process_.reports = Descriptor();
  if (is_local_ || greeting_) process_.await_end(std::chrono::steady_clock::now() + (is_local_ ? 60s : 2s));
  process_.ask_to_end();
  process_.await_end(std::chrono::steady_clock::now() + launcher_grace);
  if (process_.reap() != 0 && is_local_ && greeting_) remove_tree(greeting_->scratch);
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

void BlockingClient::kill() {
  process_.ask_to_end();
  process_.requests = Descriptor();
}

void BlockingClient::write(const Request& request) {
  std::string bytes;
  encode(request, bytes);
  // A failure shows as the end of its reports.
  write_all(process_.requests.get(), bytes);
}

Report BlockingClient::receive() {
  const bool waits = timeout_ == Duration::zero() || (may_queue_ && !greeting_);
  const int milliseconds = waits ? -1 : static_cast<int>(timeout_ / std::chrono::milliseconds(1));
  const int reports = process_.reports.get();
  for (;;) {
    if (auto report = process_.next_report()) return std::move(*report);
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {reports, POLLIN, 0}}};
    if (checked("waiting for an executor", [&] { return poll(watched.data(), watched.size(), milliseconds); }) == 0) {
      throw ProtocolError("the executor stopped answering" + process_.stray_output());
    }
    if (signalfd_siginfo signal{}; watched[0].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0) {
      throw Interrupted(static_cast<int>(signal.ssi_signo));
    }
    std::array<char, 65536> bytes;
    const auto size = checked("reading from an executor", [&] { return read(reports, bytes.data(), bytes.size()); });
    if (size == 0) throw ProtocolError("the executor ended before it had answered" + process_.stray_output());
    process_.feed({bytes.data(), static_cast<std::size_t>(size)});
  }
}

const Hello& BlockingClient::greeting() {
  if (greeting_) return *greeting_;
  const Report first = receive();
  const auto* const hello = std::get_if<Hello>(&first);
  if (hello == nullptr || hello->version != protocol_version) throw ProtocolError("the executor is of another release");
  write(process_.hello(0, 0));
  return greeting_.emplace(*hello);
}

void BlockingClient::send(const Request& request) {
  greeting();
  write(request);
}

void BlockingClient::ask(const Request& request, const std::function<void(Report)>& take) {
  send(request);
  for (Report report = receive(); !std::holds_alternative<Answered>(report); report = receive())
    take(std::move(report));
}

}  // namespace cordon
