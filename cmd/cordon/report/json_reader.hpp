// Reads a JSON report back.
#pragma once

#include <filesystem>

#include "report/origin.hpp"
#include "run/result.hpp"

namespace cordon {

struct JsonReport {
  std::string file;
  RunResult run;
  ReportOrigin origin;
};

// Throws UsageError, naming the file.
JsonReport read_json_report(const std::filesystem::path& file);

}  // namespace cordon
