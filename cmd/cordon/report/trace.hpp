// The run in the Chrome trace format, with a track for each slot.
#pragma once

#include "report/output.hpp"
#include "run/result.hpp"

namespace cordon {

void write_trace(const RunResult& run, Output& output);

}  // namespace cordon
