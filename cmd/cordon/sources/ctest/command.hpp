// Runs ctest, and the commands that a tree asks for, outside any executor.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isolation/environment.hpp"

namespace cordon::ctest {

using Words = std::vector<std::string>;

struct Printed {
  std::string out;
  std::string err;
};

// Throws UsageError, which starts with `doing`, unless the command exits with 0.
Printed output_of(const Words& command, const std::filesystem::path& directory, const Environment& environment,
                  std::string_view doing);

// The rest of the last line that starts with `key`, without the white space around it.
std::optional<std::string> setting_in(const std::filesystem::path& file, std::string_view key);

}  // namespace cordon::ctest
