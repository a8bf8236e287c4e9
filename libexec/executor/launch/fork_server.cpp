#include "executor/launch/fork_server.hpp"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace cordon {

ForkServer::ForkServer(const KnownProgram& known, Route route, std::string shared_suite, CaseId first_case,
                       std::unique_ptr<Registry> registry)
    : program_(known.program),
      route_(route),
      shared_suite_(std::move(shared_suite)),
      first_case_(std::move(first_case)),
      registry_(std::move(registry)),
      library_(registry_ ? standard_library_of(known.image) : StandardLibrary::gnu) {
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

journal::ForkPoint ForkServer::fork_point() const {
  if (route_ != Route::fork_at_case) return journal::ForkPoint::before_main;
  return registry_ ? registry_->fork_point() : journal::ForkPoint::marked_by_program;
}

std::string_view ForkServer::read_registry(journal::Journal& journal) {
  ServerMemory memory(process_, library_);
  const std::string_view obstacle = registry_->read(memory, first_case_, journal);
  return !obstacle.empty() || choose(first_case_, journal) ? obstacle : "registers other cases than it listed";
}

bool ForkServer::choose(const CaseId& id, journal::Journal& journal) {
  Edits edits(journal.case_fork, library_);
  return registry_->choose(id, edits) && edits.fit();
}

void ForkServer::order(journal::Order order) { send(socket_.get(), &order, sizeof order, MSG_NOSIGNAL); }

std::optional<journal::ServerEvent> ForkServer::next_event() {
  journal::ServerEvent event{};
  if (recv(socket_.get(), &event, sizeof event, MSG_DONTWAIT) != sizeof event) return std::nullopt;
  return event;
}

}  // namespace cordon
