// Reads a test preset from CMakePresets.json and CMakeUserPresets.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sources/ctest/tree.hpp"

namespace cordon {

struct CtestPreset {
  std::filesystem::path folder;       // the build folder
  CtestOptions options;               // with the preset's environment, which load_ctest_tree gives to each entry
  std::optional<std::uint32_t> jobs;  // zero: as many as there are processors
  bool stop_on_failure = false;
  // These four are empty if the preset does not set them.
  std::string repeat;    // as for ctest: "until-fail:3"
  std::string no_tests;  // "default", "error" or "ignore"
  std::filesystem::path resource_spec_file;
  std::filesystem::path junit_file;
  std::vector<std::string> test_arguments;
  bool verbose = false;
  std::vector<std::string> notices;
};

// `source` holds the preset files, unless `file` names another. Throws UsageError.
CtestPreset load_test_preset(const std::string& name,
                             const std::filesystem::path& source = std::filesystem::current_path(),
                             const std::filesystem::path& file = {});

}  // namespace cordon
