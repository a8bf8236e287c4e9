// Starts a test process by the fastest route that gives the verdict of an exec, and sees it to its end.
#pragma once

#include "executor/calls/call_router.hpp"
#include "executor/capture/case_recorder.hpp"
#include "executor/launch/known_program.hpp"
#include "executor/session/slot.hpp"

namespace cordon {

// How to start a server that forks at the case, in place of for the plan's own case.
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
  bool reports_cases = false;  // through a channel of its own, so that its main process needs no `done`
  Aids withheld;
  bool has_siblings = false;  // other processes of the program, which may write the same files
  std::optional<ServerStart> server_start;
};

ProcessEnded launch(Slot& slot, const LaunchPlan& plan, ReportReader& reader, CaseRecorder& recorder,
                    CallRouter& router);

}  // namespace cordon
