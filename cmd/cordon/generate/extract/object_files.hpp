// Finds the object files that a program was linked from, where no compile_commands.json names them.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cordon {

// A source file, as the debug information names it.
struct SourceUnit {
  std::string source;
  std::string build_folder;  // where the compiler ran
};

class ObjectFiles {
 public:
  // Looks below the unit's build folder. A source that several targets compile has several, and any may be returned.
  std::optional<std::filesystem::path> of(const SourceUnit& unit);

 private:
  std::map<std::string, std::vector<std::filesystem::path>> by_folder_;
};

}  // namespace cordon
