// The executor's end of a fork server: a test program that has started up once, and forks for each case.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "executor/capture/channels.hpp"
#include "executor/launch/known_program.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class ForkServer {
 public:
  // What the program wrote while starting up. Each case gets it again, as it would after an exec.
  struct EarlyText {
    Arrival::Kind kind;
    std::string bytes;
  };

  // Makes the socket. The process is started by the caller, which then calls `adopt`.
  ForkServer(const KnownProgram& known, Route route, std::string shared_suite, CaseId first_case,
             std::unique_ptr<Registry> registry);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  [[nodiscard]] int its_socket() const { return its_socket_.get(); }
  void adopt(pid_t process);
  // The process is no longer this object's to kill: it has been reaped, or has become a case.
  void disown() { process_ = 0; }

  [[nodiscard]] bool serves(const Program& program, Route route, const std::string& shared_suite) const {
    return route == route_ && shared_suite == shared_suite_ && program == program_;
  }
  [[nodiscard]] pid_t process() const { return process_; }
  [[nodiscard]] const CaseId& first_case() const { return first_case_; }
  [[nodiscard]] bool shares_setup() const { return !shared_suite_.empty(); }
  // Null unless it forks at the case, in a framework that does not mark that point itself.
  [[nodiscard]] const Registry* registry() const { return registry_.get(); }
  [[nodiscard]] journal::ForkPoint fork_point() const;
  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] std::vector<EarlyText>& early_text() { return early_text_; }

  // At the fork point. Then chooses the first case. On failure, returns words that complete "its start-up ...".
  std::string_view read_registry(journal::Journal& journal);
  // Tells the preload which case is next. False if the registry cannot.
  bool choose(const CaseId& id, journal::Journal& journal);

  void order(journal::Order order);
  // Nothing when the server has gone, or has said nothing yet. Never waits.
  std::optional<journal::ServerEvent> next_event();

 private:
  Program program_;
  Route route_;
  std::string shared_suite_;  // the suite whose set-up it has run
  CaseId first_case_;         // the case that its command line selects
  std::unique_ptr<Registry> registry_;
  StandardLibrary library_;
  pid_t process_ = 0;
  Descriptor socket_;
  Descriptor its_socket_;
  std::vector<EarlyText> early_text_;
};

}  // namespace cordon
