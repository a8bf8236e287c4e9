// Follows a GLib program's cases in its test log, or else in the TAP that it prints.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::glib {

std::unique_ptr<ReportReader> read_cases(const Subject& subject, const Run& run, CaseLog& log);

}  // namespace cordon::glib
