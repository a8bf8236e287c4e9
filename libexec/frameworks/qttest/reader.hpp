// Follows a QtTest program's cases in its XML report.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::qttest {

std::unique_ptr<ReportReader> read_report(const Run& run, CaseLog& log);

}  // namespace cordon::qttest
