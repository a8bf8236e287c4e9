// The variables through which the sanitizers are configured.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "isolation/environment.hpp"

namespace cordon::sanitizer_options {

// Asks for stacks that cordon can read, wherever the user has said nothing else.
void add_own(Environment& environment);
// Overrides every log_path.
void set_log_prefix(Environment& environment, const std::string& path);

// The last log_path that names a file.
std::optional<std::string> log_prefix(const Environment& users);
// Each strip_path_prefix.
std::vector<std::string> stripped_prefixes(const Environment& users);
// Whether a real report may come without a stack that cordon can read.
bool hide_stacks(const Environment& users);
// The files that the user's log_path names for this process.
std::vector<std::filesystem::path> logs_of(const Environment& users, pid_t process,
                                           const std::filesystem::path& program,
                                           const std::filesystem::path& directory);

}  // namespace cordon::sanitizer_options
