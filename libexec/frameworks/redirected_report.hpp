// For a program that runs the cases which cordon selects, but whose `main` may redirect the report by choosing
// another reporter or another file.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "frameworks/framework.hpp"
#include "frameworks/own_report.hpp"

namespace cordon {

struct SourcePlace {
  std::string_view file_name;  // without its folder
  std::uint32_t line = 0;
};

struct RedirectedReport {
  const ReportWording& wording;
  // A text that holds `opening` is in a form that `reread` can follow.
  std::string_view opening;
  std::function<std::unique_ptr<ReportReader>()> reread;
  // Where a case begins, if the listing says so.
  std::function<SourcePlace(const CaseId&)> place_of;
};

// Acts as `usual`. If that has seen no report when the process ends, looks for one in what the process wrote.
std::unique_ptr<ReportReader> or_redirected_report(std::unique_ptr<ReportReader> usual, const Run& run, CaseLog& log,
                                                   RedirectedReport form);

}  // namespace cordon
