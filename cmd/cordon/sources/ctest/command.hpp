// Reads the settings files of a tree. command.cpp also runs the commands that a tree asks for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sources/build_command.hpp"

namespace cordon::ctest {

using Words = std::vector<std::string>;

// The rest of the last line that starts with `key`, without the white space around it.
std::optional<std::string> setting_in(const std::filesystem::path& file, std::string_view key);

}  // namespace cordon::ctest
