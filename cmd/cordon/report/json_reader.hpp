// Reads a JSON report back.
#pragma once

#include <filesystem>

#include "run/result.hpp"

namespace cordon {

// Throws UsageError, naming the file.
RunResult read_json_report(const std::filesystem::path& file);

}  // namespace cordon
