#include "executor/calls/call_socket.hpp"

#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <span>

#include "isolation/scratch.hpp"

namespace cordon {
namespace {

constexpr Ticket listener_ticket = 0;
// Well within the usual limit of 1,024 descriptors.
constexpr std::size_t most_open_calls = 512;

}  // namespace

CallSocket::CallSocket(std::filesystem::path path)
    : path_(std::move(path)), events_(checked("waiting for calls", [] { return epoll_create1(EPOLL_CLOEXEC); })) {
  repair();
}

void CallSocket::repair() {
  if (struct stat status{}; lstat(path_.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) return;
  remove_tree(path_);
  mkdir(path_.parent_path().c_str(), S_IRWXU);
  listener_ = Descriptor(
      checked("creating a socket", [] { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }));
  sockaddr_un address{AF_UNIX};
  path_.native().copy(address.sun_path, sizeof address.sun_path - 1);
  checked("creating " + path_.string(),
          [&] { return bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address); });
  checked("listening for calls", [&] { return listen(listener_.get(), SOMAXCONN); });
  set_events(EPOLL_CTL_ADD, listener_.get(), EPOLLIN, listener_ticket);
}

void CallSocket::set_events(int operation, int descriptor, std::uint32_t events, Ticket ticket) const {
  epoll_event event{events, {.u64 = ticket}};
  checked("waiting for calls", [&] { return epoll_ctl(events_.get(), operation, descriptor, &event); });
}

Incoming CallSocket::receive() {
  static std::array<epoll_event, most_open_calls + 1> ready;
  const int count =
      checked("looking for calls", [&] { return epoll_wait(events_.get(), ready.data(), ready.size(), 0); });
  Incoming incoming;
  bool has_new = false;
  for (const epoll_event& event : std::span(ready).first(static_cast<std::size_t>(count))) {
    const Ticket ticket = event.data.u64;
    has_new |= ticket == listener_ticket;
    const auto found = connections_.find(ticket);
    if (found == connections_.end()) continue;
    Connection& connection = found->second;
    const bool was_waiting = connection.has_called && connection.unsent.empty();
    if (was_waiting) incoming.withdrawn.push_back(ticket);
    if (was_waiting || !(connection.has_called ? send_rest(connection) : read_call(ticket, connection, incoming)))
      connections_.erase(found);
  }
  if (has_new) accept_all(incoming);
  return incoming;
}

void CallSocket::accept_all(Incoming& incoming) {
  for (std::size_t count = 0; count < most_open_calls; ++count) {
    Connection connection{Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK))};
    if (!connection.socket) return;
    ucred credentials{};
    socklen_t size = sizeof credentials;
    getsockopt(connection.socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size);
    connection.sender = credentials.pid;
    const Ticket ticket = ++last_ticket_;
    if (connections_.size() == most_open_calls) {
      const call::Misuse misuse{fmt::format("more than {} calls are open at once", most_open_calls)};
      incoming.calls.push_back({ticket, connection.sender, 0, misuse});
      continue;
    }
    set_events(EPOLL_CTL_ADD, connection.socket.get(), EPOLLIN, ticket);
    if (read_call(ticket, connection, incoming)) connections_.emplace(ticket, std::move(connection));
  }
}

bool CallSocket::read_call(Ticket ticket, Connection& connection, Incoming& incoming) {
  const auto deliver = [&](Call call, bool cut_short = false) {
    incoming.calls.push_back({ticket, connection.sender, connection.ancestors.value_or(0), std::move(call), cut_short});
    connection.has_called = true;
  };
  static std::array<char, 65536> block;
  while (!connection.has_called) {
    const ssize_t size = recv(connection.socket.get(), block.data(), block.size(), 0);
    if (size < 0 && errno == EAGAIN) return true;
    if (size <= 0) {
      if (!connection.has_spoken) return false;
      deliver(call::Misuse{"a message that was cut short"}, true);
      break;
    }
    connection.has_spoken = true;
    connection.decoder.feed({block.data(), static_cast<std::size_t>(size)});
    try {
      while (auto message = connection.has_called ? std::nullopt : connection.decoder.next()) {
        const auto* const preface = connection.ancestors ? nullptr : std::get_if<call::OnBehalf>(&*message);
        preface != nullptr ? void(connection.ancestors = preface->ancestors) : deliver(std::move(*message));
      }
    } catch (const ProtocolError& error) {
      deliver(call::Misuse{error.what()});
    }
  }
  connection.decoder = {};
  // From now on only a hang-up matters, and epoll always reports that.
  set_events(EPOLL_CTL_MOD, connection.socket.get(), 0, ticket);
  return true;
}

bool CallSocket::send_rest(Connection& connection) {
  const ssize_t sent = send(connection.socket.get(), connection.unsent.data(), connection.unsent.size(), MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  return !connection.unsent.erase(0, static_cast<std::size_t>(sent)).empty();
}

void CallSocket::answer(Ticket ticket, const Reply& reply) {
  const auto found = connections_.find(ticket);
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  encode(reply, connection.unsent);
  if (send_rest(connection)) return set_events(EPOLL_CTL_MOD, connection.socket.get(), EPOLLOUT, ticket);
  connections_.erase(found);
}

}  // namespace cordon
