// A program that is one case, and says nothing but its exit status.
#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace cordon {

std::unique_ptr<ReportReader> read_plain_program(CaseLog& log);

}  // namespace cordon
