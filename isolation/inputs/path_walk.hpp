// Follows a test's path as the kernel is about to, and notes each folder and link on the way.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>

#include "isolation/inputs/use_log.hpp"

namespace cordon {

// Where a path leads.
struct Place {
  std::string path;
  FileFacts facts;
  bool is_input = true;  // else it is the test's own
};

// Whether it is this process or a descendant, or does not exist.
bool is_inside_test(pid_t process);

struct PathWalk {
  // Nothing if the path breaks off before its last part. A relative path starts at the descriptor, or at AT_FDCWD.
  [[nodiscard]] std::optional<Place> to(int folder, std::string path, bool follows_last) const;

  UseLog& log;
  std::span<const std::string> own_folders;  // canonical
  pid_t thread;

 private:
  [[nodiscard]] Place visit(std::string path, bool is_in_own_folder) const;
  [[nodiscard]] bool is_private(const std::string& path) const;
};

}  // namespace cordon
