// The HTML report: one page that draws itself from the run's data.
#pragma once

#include "model/result.hpp"
#include "report/output.hpp"

namespace cordon {

// Reads the source files that the stacks name.
void write_html(const RunResult& run, Output& output);

}  // namespace cordon
