// Makes entries of the programs that users name.
#pragma once

#include <filesystem>

#include "suite/entry.hpp"

namespace cordon {

// Throws UsageError unless `path` is a file that can be run. The suite is named by its path from `root`.
Entry entry_for_program(const std::filesystem::path& path, const std::filesystem::path& root);

// Of one of cordon's own programs, such as cordon-executor.
std::filesystem::path helper_path(std::string_view name);

// As a shell would, but running nothing. Throws UsageError.
std::vector<std::string> split_words(const std::string& command);

// The change that gives a variable the value that it has here. Throws UsageError.
std::string inherited_variable(const std::string& name);

}  // namespace cordon
