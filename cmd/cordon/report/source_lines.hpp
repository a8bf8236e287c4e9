// Lines from source files, each of which is read once.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cordon {

struct Excerpt {
  std::uint32_t first_line = 0;
  std::vector<std::string> lines;  // printable; none when the file or the line is missing
};

class SourceLines {
 public:
  Excerpt around(const std::string& path, std::uint32_t line);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace cordon
