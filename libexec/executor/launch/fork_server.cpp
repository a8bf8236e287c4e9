#include "executor/launch/fork_server.hpp"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace cordon {

ForkServer::ForkServer(Program program, Route route, std::string shared_suite, CaseId first_case)
    : program_(std::move(program)),
      route_(route),
      shared_suite_(std::move(shared_suite)),
      first_case_(std::move(first_case)) {
  std::array<int, 2> ends{};
  checked("creating a socket", [&] { return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()); });
  socket_ = Descriptor(ends[0]);
  const Descriptor low(ends[1]);
  its_socket_ = moved_high(low);
}

ForkServer::~ForkServer() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  // One that is still traced stops once more.
  for (int status = 0; waitpid(process_, &status, __WALL) == process_ && WIFSTOPPED(status);) {
    ptrace(PTRACE_CONT, process_, nullptr, nullptr);
  }
}

void ForkServer::adopt(pid_t process) {
  process_ = process;
  its_socket_ = Descriptor();
}

void ForkServer::order(journal::Order order) { send(socket_.get(), &order, sizeof order, MSG_NOSIGNAL); }

std::optional<journal::ServerEvent> ForkServer::next_event() {
  journal::ServerEvent event{};
  if (recv(socket_.get(), &event, sizeof event, MSG_DONTWAIT) != sizeof event) return std::nullopt;
  return event;
}

}  // namespace cordon
