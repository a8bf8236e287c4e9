// The state of a file, as far as each kind of use can see it. States hold no times, inodes or owners, so they are
// the same in a fresh checkout and in a sandbox.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <unordered_map>

#include "isolation/inputs/input.hpp"

namespace cordon {

// What lstat says.
struct FileFacts {
  static FileFacts of(const std::string& path);

  int error = 0;
  mode_t mode = 0;
  // Only for regular files and links, since those of a folder change with each file that is made in it.
  ino_t inode = 0;
  off_t size = 0;
  std::chrono::nanoseconds changed{};

  bool operator==(const FileFacts&) const = default;
};

inline constexpr std::string_view missing_state = "missing";

// Such a file changes without a new time, and to read it may have effects.
bool is_kernel_file(std::string_view path);

// Empty if the path is no link.
std::string link_target(const std::string& path);

// Strong digests, unlike digest_of's.
std::uint64_t short_hash(std::string_view bytes);
std::string long_hash(std::string_view bytes);

// Reads a file again only when its facts have changed.
class FileStates {
 public:
  std::string of(Use use, const std::string& path, const FileFacts& facts);
  std::string of(Use use, const std::string& path) { return of(use, path, FileFacts::of(path)); }

 private:
  std::string contents_of(const std::string& path, const FileFacts& facts);

  std::unordered_map<std::string, std::pair<FileFacts, std::string>> contents_;
};

}  // namespace cordon
