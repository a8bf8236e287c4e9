// Reads doctest's XML report, which it flushes at each tag.
#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace cordon::doctest {

// Without the preload, a child that the test forks writes to the report too.
std::unique_ptr<ReportReader> read_report(const Run& run, CaseLog& log, bool preloaded);

}  // namespace cordon::doctest
