// Makes entries of the programs that users name.
#pragma once

#include <filesystem>

#include "model/entry.hpp"

namespace cordon {

// Empty for a file that can be run.
std::string why_not_runnable(const std::filesystem::path& path);

// The first bytes of a regular file. Empty for anything else.
std::string start_of_file(const std::filesystem::path& path, std::size_t bytes);
// Empty unless the file starts with #!.
std::string script_text(const std::filesystem::path& path);

// The suite is named by its path from `root`. The first throws UsageError unless `path` can be run.
Entry entry_for_program(const std::filesystem::path& path, const std::filesystem::path& root);
Entry entry_for_file(const std::filesystem::path& path, const std::filesystem::path& root);

// Of one of cordon's own programs, such as cordon-executor.
std::filesystem::path helper_path(std::string_view name);

// As a shell would, but running nothing. Throws UsageError.
std::vector<std::string> split_words(const std::string& command);

// The change that gives a variable the value that it has here. Throws UsageError.
std::string inherited_variable(const std::string& name);

}  // namespace cordon
