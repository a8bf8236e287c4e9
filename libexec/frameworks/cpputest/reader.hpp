// Reads what CppUTest prints with -v.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::cpputest {

const ReportWording& output_wording();

std::unique_ptr<ReportReader> read_verbose_output(const Run& run, CaseLog& log);

}  // namespace cordon::cpputest
