// Reads cordon.toml.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/entry.hpp"

namespace cordon {

inline constexpr const char* config_name = "cordon.toml";

struct Config {
  std::vector<Entry> entries;
  std::vector<std::filesystem::path> ctest_trees;
  // Already part of `entries`, but not of the trees' entries.
  PolicyChange defaults;
  std::vector<Override> overrides;
  std::vector<std::string> notices;
  std::vector<std::string> build_command;
  std::optional<std::size_t> jobs;
  std::optional<std::string> variant;
  bool fail_fast = false;
  bool serial_cases = false;
};

// `profile` may be empty. Both throw UsageError, with the line at fault.
Config load_config(const std::filesystem::path& file, const std::string& profile);
// Does not look for the programs, which it may have yet to build.
std::vector<std::string> build_command_of(const std::filesystem::path& file, const std::string& profile);

}  // namespace cordon
