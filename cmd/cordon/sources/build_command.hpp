// Runs a build system's own commands, outside any executor.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/usage_error.hpp"
#include "isolation/environment.hpp"

namespace cordon {

struct BuildFailed : UsageError {
  BuildFailed() : UsageError("the build failed, so no test was run") {}
};

// For --build, on the user's own terminal. Its output goes to standard error, since a report may have standard output.
// Throws BuildFailed, or UsageError if it cannot start.
void run_build(std::vector<std::string> command, const std::filesystem::path& folder);

// Says what went wrong, if anything did.
std::optional<std::string> run_to_end(std::vector<std::string> command, const std::filesystem::path& directory,
                                      const Environment& environment, int out, int err);

struct CommandOutput {
  std::string out;
  std::string err;
};

// Throws UsageError, which starts with `doing`, unless the command exits with 0.
CommandOutput output_of(const std::vector<std::string>& command, const std::filesystem::path& directory,
                        const Environment& environment, std::string_view doing);

}  // namespace cordon
