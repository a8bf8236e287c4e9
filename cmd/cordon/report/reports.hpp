// Builds the observers that the command line asks for.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/events.hpp"
#include "report/origin.hpp"

namespace cordon {

struct ReportOptions {
  // Paths; "-" is standard output, and empty is no report.
  std::string json;
  std::string junit;
  std::string html;
  std::string trace;
  std::string events;
  bool verbose = false;
  bool has_console = true;
  std::string debug_command;  // that takes a bucket; empty without a history
  // Read at the end of the run.
  std::shared_ptr<ReportOrigin> origin = std::make_shared<ReportOrigin>();

  // Whether a report needs the cases' output at the end of the run.
  [[nodiscard]] bool show_output() const { return !json.empty() || !junit.empty() || !html.empty(); }
};

// The console, GitHub's annotations and the reports. Throws UsageError for a report that cannot be written.
// One that fails later throws std::system_error from RunFinished, once the others are complete.
std::vector<std::unique_ptr<Observer>> make_observers(const ReportOptions& options);

}  // namespace cordon
