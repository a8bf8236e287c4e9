// Traces the system calls of a fork server's start-up, and decides whether a fork would behave like a fresh process.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "executor/launch/fork_server.hpp"
#include "executor/launch/known_program.hpp"
#include "isolation/tracing/tracer.hpp"

namespace cordon {

class StartupCheck {
 public:
  StartupCheck(journal::Journal& journal, ForkServer& server, const KnownProgram& known,
               const ActiveSandbox* active_sandbox)
      : journal_(journal),
        server_(server),
        active_sandbox_(active_sandbox),
        sanitized_(known.sanitized),
        harmless_pid_reads_((known.merges_profiles ? 1 : 0) +
                            (server.registry() != nullptr ? server.registry()->reads_of_process_id() : 0)) {}

  // Returns `ignore_calls` when it has found a hazard, and `detach` at a safe fork point.
  AfterCall on_system_call(const SystemCall& call);
  void note_hazard(std::string_view hazard);

  [[nodiscard]] bool is_over() const { return at_fork_point_ || !hazard_.empty(); }
  // Words that complete "its start-up ...", or nothing.
  [[nodiscard]] std::string_view hazard() const { return hazard_; }
  // The fastest route that may still be safe despite the hazard.
  [[nodiscard]] Route remaining_route() const { return remaining_route_; }

 private:
  void on_mark();

  journal::Journal& journal_;
  ForkServer& server_;
  const ActiveSandbox* active_sandbox_;  // may be null
  bool sanitized_;
  int harmless_pid_reads_;  // by Clang's profiler and the framework
  bool at_fork_point_ = false;
  bool in_shared_setup_ = false;
  std::string_view hazard_;
  Route remaining_route_ = Route::exec;
};

}  // namespace cordon
