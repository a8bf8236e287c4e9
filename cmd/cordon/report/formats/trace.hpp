// The run in the Chrome trace format, with a track for each slot.
#pragma once

#include "model/result.hpp"
#include "report/output.hpp"

namespace cordon {

void write_trace(const RunResult& run, Output& output);

}  // namespace cordon
