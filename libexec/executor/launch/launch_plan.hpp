// What to start for one test process, and with which aids.
#pragma once

#include "executor/launch/known_program.hpp"

namespace cordon {

// The case and arguments to start a fork-at-case server with, when they are not the plan's own.
struct ServerStart {
  CaseId first_case;
  std::vector<std::string> arguments;
};

struct LaunchPlan {
  KnownProgram& known;
  const Framework& framework;
  const Supervision& supervision;
  Command command;
  Launch fastest;
  bool preloaded = false;
  std::span<const CaseId> cases;  // none for a listing or a stage command
  SetupSharing sharing = SetupSharing::none;
  bool reports_cases = false;  // its framework does, so its main process need not call `done`
  Aids withheld;
  bool has_siblings = false;  // other processes of the program, which may write the same files
  std::optional<ServerStart> server_start;
  std::string_view dialect;

  // Whether the reader needs the output and the report in their exact order.
  [[nodiscard]] bool places_output() const { return cases.size() > 1 || (command.is_hooked && !cases.empty()); }
  [[nodiscard]] bool traces() const {
    return known.traceable && supervision.tracing == Tracing::from_start && !withheld.has(Aid::tracer);
  }
};

}  // namespace cordon
