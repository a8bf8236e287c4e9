// Starts a test process by the fastest route that gives the same verdict as an exec, and supervises it to its end.
#pragma once

#include "executor/calls/call_router.hpp"
#include "executor/launch/launch_plan.hpp"

namespace cordon {

ProcessEnded launch(Slot& slot, const LaunchPlan& plan, ReportReader& reader, CaseRecorder& recorder,
                    CallRouter& router);

}  // namespace cordon
