// The executor's end of a fork server: a test program that has started up once, and forks for each case.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "executor/capture/channels.hpp"
#include "executor/launch/gtest_registry.hpp"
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
  ForkServer(Program program, Route route, std::string shared_suite, CaseId first_case);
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
  [[nodiscard]] GtestRegistry& registry() { return registry_; }
  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] std::vector<EarlyText>& early_text() { return early_text_; }

  void order(journal::Order order);
  // Nothing when the server has gone, or has said nothing yet. Never waits.
  std::optional<journal::ServerEvent> next_event();

 private:
  Program program_;
  Route route_;
  std::string shared_suite_;  // the suite whose set-up it has run
  CaseId first_case_;         // the case that its command line selects
  GtestRegistry registry_;
  pid_t process_ = 0;
  Descriptor socket_;
  Descriptor its_socket_;
  std::vector<EarlyText> early_text_;
};

}  // namespace cordon
