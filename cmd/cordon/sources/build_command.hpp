// --build: runs the build command on the user's own terminal.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cordon {

// Its output goes to standard error, since a report may have standard output. Throws UsageError if it fails.
void run_build(std::vector<std::string> command, const std::filesystem::path& folder);

}  // namespace cordon
