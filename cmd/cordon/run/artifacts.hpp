// Keeps the whole output and the files of processes in which a case went wrong.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cordon {

// Moves the executor's folder `kept` to a new one under `root`, named after the suite and the case, and returns
// that. It never replaces one from an earlier run. Throws std::filesystem::filesystem_error.
std::string store_artifacts(const std::filesystem::path& kept, const std::filesystem::path& root,
                            std::string_view suite, std::string_view name);

}  // namespace cordon
