// Looks in a project's CMake files and its cache for what the generated scripts no longer show.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sources/ctest/listing.hpp"

namespace cordon::ctest {

// Empty when it is not set.
std::string cached_value(const std::filesystem::path& tree, const std::string& variable);

// An add_test(NAME ... COMMAND ...), with its variables unexpanded.
struct WrittenCall {
  std::string name;
  Words command;
};

class CmakeSources {
 public:
  explicit CmakeSources(const std::filesystem::path& tree);

  // Empty when it cannot be read.
  WrittenCall call_that_added(const Test& test);
  // Whether the toolchain file, the top CMakeLists.txt or a file that led to the test speaks of a launcher or emulator.
  bool mention_launchers(const Test& test);

 private:
  struct File {
    Words lines;
    bool mentions_launchers = false;
  };

  const File& file_at(const std::string& path);

  Words common_paths_;
  std::map<std::string, File> files_;
};

}  // namespace cordon::ctest
