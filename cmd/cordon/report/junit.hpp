// The JUnit XML report, in the flavour of Jenkins's junit-10 schema.
#pragma once

#include "report/output.hpp"
#include "run/result.hpp"

namespace cordon {

void write_junit(const RunResult& run, Output& output);

}  // namespace cordon
