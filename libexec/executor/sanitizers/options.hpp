// The variables through which the sanitizers are configured.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "isolation/environment.hpp"

namespace cordon {

class SanitizerOptions {
 public:
  // `users` must outlive this.
  explicit SanitizerOptions(const Environment& users) : users_(users) {}

  // Asks for stacks that cordon can read, wherever the user has said nothing else.
  static void add_own(Environment& environment);
  // Overrides every log_path.
  static void set_log_prefix(Environment& environment, const std::string& path);
  // The last log_path that names a file.
  [[nodiscard]] std::optional<std::string> log_prefix() const;
  // Each strip_path_prefix.
  [[nodiscard]] std::vector<std::string> stripped_prefixes() const;
  // Whether a real report may come without such a stack.
  [[nodiscard]] bool hide_stacks() const;
  // The files that the user's log_path names for this process.
  [[nodiscard]] std::vector<std::filesystem::path> logs_of(pid_t process, const std::filesystem::path& program,
                                                           const std::filesystem::path& directory) const;

 private:
  const Environment& users_;
};

}  // namespace cordon
