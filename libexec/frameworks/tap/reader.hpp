// Makes a case of each point that a program prints.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::tap {

std::unique_ptr<ReportReader> read_points(const Run& run, CaseLog& log);

}  // namespace cordon::tap
