// Reads a JSON report back.
#pragma once

#include <filesystem>

#include "model/result.hpp"

namespace cordon {

struct JsonReport {
  std::string file;
  RunResult run;
};

// Throws UsageError, naming the file.
JsonReport read_json_report(const std::filesystem::path& file);

}  // namespace cordon
