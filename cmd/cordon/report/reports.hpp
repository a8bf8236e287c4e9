// Builds the observers that the command line asks for.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report/format.hpp"

namespace cordon {

struct ReportOptions {
  std::map<const ReportFormat*, std::string> files;  // "-" is standard output, and empty is no report
  bool verbose = false;
  bool quiet = false;
  std::size_t slowest = 0;  // how many of the slowest cases the console names
  bool extends_junit = false;
  bool has_console = true;
  bool is_live = false;  // tests are running, so nothing may wait for a slow reader
  CaseCommands commands;

  // Whether a report that was asked for has this need, such as &ReportFormat::needs_output.
  [[nodiscard]] bool any(bool ReportFormat::*need) const;
};

// The console, GitHub's annotations and the reports. Throws UsageError for a report that cannot be written.
// One that fails later throws std::system_error from RunFinished, once the others are complete.
std::vector<std::unique_ptr<Observer>> make_observers(const ReportOptions& options);

}  // namespace cordon
