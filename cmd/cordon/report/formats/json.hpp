// The JSON report and the lines of the event stream, which describe a case in the same way.
#pragma once

#include "model/events.hpp"
#include "report/origin.hpp"
#include "report/output.hpp"

namespace cordon {

void write_json(const RunResult& run, Output& output, const ReportOrigin& origin = {});

// One line, or nothing for an event that only paces the observers.
void write_json_event(const Event& event, Duration now, Output& output);

}  // namespace cordon
