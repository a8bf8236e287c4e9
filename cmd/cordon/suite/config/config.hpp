// Reads cordon.toml.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "suite/entry.hpp"

namespace cordon {

struct Config {
  std::vector<Entry> entries;
  // These two are file-wide and already in `entries`. They are for the entries of the CTest trees.
  std::vector<Override> overrides;
  PolicyChange defaults;
  std::vector<std::filesystem::path> ctest_trees;
  std::vector<std::string> build_command;  // to run in `root`
  std::optional<std::size_t> jobs;
  std::optional<std::string> variant;
  bool fail_fast = false;
  bool serial_cases = false;
  std::filesystem::path root;  // the file's folder
};

// An empty `profile` chooses none. Throws UsageError, with the line of the mistake.
Config load_config(const std::filesystem::path& file, const std::string& profile);

// Checks the file as load_config does, but looks for no program: the build may have yet to make them.
std::vector<std::string> build_command_of(const std::filesystem::path& file, const std::string& profile);

}  // namespace cordon
