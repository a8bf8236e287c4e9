// The --header files of a generated test: how to include them, and which names they declare.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "generate/code/compiler.hpp"

namespace cordon {

class Headers {
 public:
  // `is_c_library`: a test in C++ must then give the headers C's linkage. Throws UsageError if one is missing.
  Headers(std::vector<std::string> names, const Compiler& compiler, bool is_c_library);

  // Whether the name stands in them, or in a header of the project that they include. Only the compiler can tell
  // whether that makes a call valid.
  [[nodiscard]] bool mention(std::string_view name) const { return words_.contains(name); }
  // Lines for a file at that path. With no path, they work from any folder.
  [[nodiscard]] std::string includes(const std::filesystem::path& from = {}) const;

 private:
  std::vector<std::string> names_;
  std::set<std::string, std::less<>> words_;
  bool needs_c_linkage_ = false;
};

}  // namespace cordon
