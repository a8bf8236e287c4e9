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
  // `first` is the case that the server was started for.
  StartupCheck(journal::Journal& journal, ForkServer& server, const CaseId& first, const KnownProgram& known,
               const ActiveSandbox* active_sandbox)
      : journal_(journal),
        server_(server),
        first_(first),
        active_sandbox_(active_sandbox),
        sanitized_(known.sanitized),
        profiler_reads_pid_(known.merges_profiles) {}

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
  const CaseId& first_;
  const ActiveSandbox* active_sandbox_;  // may be null
  bool sanitized_;
  bool profiler_reads_pid_;
  bool at_fork_point_ = false;
  bool in_shared_setup_ = false;
  std::string_view hazard_;
  Route remaining_route_ = Route::exec;
};

}  // namespace cordon
