// The JUnit XML report, in the flavour of Jenkins's junit-10 schema.
#pragma once

#include "model/result.hpp"
#include "report/output.hpp"

namespace cordon {

void write_junit(const RunResult& run, Output& output);

}  // namespace cordon
