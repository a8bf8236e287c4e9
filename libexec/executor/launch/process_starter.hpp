// Starts a test process by the fastest route that gives the verdict of an exec, and sees it to its end.
#pragma once

#include "executor/calls/call_router.hpp"
#include "executor/launch/launch_plan.hpp"

namespace cordon {

ProcessEnded launch(Slot& slot, const LaunchPlan& plan, ReportReader& reader, CaseRecorder& recorder,
                    CallRouter& router);

}  // namespace cordon
