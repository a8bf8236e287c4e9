// Keeps the whole output and the files of processes in which a case went wrong.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cordon {

// Makes a new folder under `root`, named after the suite and the case. It never takes one from an earlier run.
// Throws std::filesystem::filesystem_error.
std::string make_artifacts_folder(const std::filesystem::path& root, std::string_view suite, std::string_view name);

}  // namespace cordon
