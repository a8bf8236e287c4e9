// Reads cordon.toml.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sources/test_source.hpp"

namespace cordon {

inline constexpr const char* config_name = "cordon.toml";

struct Config : SourceContents {
  std::map<std::string_view, std::vector<std::filesystem::path>> trees;  // by SourceKind::tree_key
  std::vector<std::string> build_command;
};

// `profile` may be empty. Both throw UsageError, with the line at fault.
Config load_config(const std::filesystem::path& file, const std::string& profile);
// Does not look for the programs, which it may have yet to build.
std::vector<std::string> build_command_of(const std::filesystem::path& file, const std::string& profile);

}  // namespace cordon
