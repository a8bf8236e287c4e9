// Follows a Boost.Test process through its log, and checks that against its final report.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "frameworks/framework.hpp"

namespace cordon::boost_test {

struct ReaderOptions {
  std::string log_level;  // the user's, which says how much of the log joins the output
  // Where the final report is, if it does not follow the log in one stream. Only the preload can join the two.
  std::string results_path;
  // Whether a case has the same name at every start, so that only the program itself can have left it out.
  std::function<bool(const CaseId&)> has_fixed_name;
};

std::unique_ptr<ReportReader> read_log(const Run& run, CaseLog& log, ReaderOptions options);

}  // namespace cordon::boost_test
