// Whether a function has certainly run a local variable's declaration. Until then, its memory holds whatever was there
// before.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "../debug_info.hpp"

namespace cordon {

struct SourceName {
  std::string_view text;
  std::uint64_t line = 0;
  std::uint64_t column = 0;  // from 1; zero when unknown
};

struct FunctionSource {
  std::string_view file;  // its whole text; empty if it cannot be read
  std::uint64_t first_line = 0;
  std::vector<SourceName> labels;
};

// Where the file's text is missing or lacks the name, the lines alone decide.
bool is_past_declaration(const FunctionSource& function, const SourceName& variable, const SourcePlace& now);

}  // namespace cordon
