// The scripts that libtool puts in place of programs whose libraries are not installed yet.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "protocol/messages.hpp"

namespace cordon {

struct LibtoolScript {
  std::filesystem::path built;    // what the build linked
  std::filesystem::path program;  // what the script runs: that file, or a copy that it links on its first run
  std::string library_path;       // it puts this before LD_LIBRARY_PATH
};

// Nothing for any other file, or for a script to which someone has added commands. Runs nothing.
std::optional<LibtoolScript> read_libtool_script(const std::filesystem::path& path);

// If the program is such a script, replaces it by the real program, with the variable that the script would set.
void see_through_libtool(Program& program);

}  // namespace cordon
