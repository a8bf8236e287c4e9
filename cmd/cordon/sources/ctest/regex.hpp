// Translates CMake's regular expressions for RE2.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cordon::ctest {

struct Translation {
  std::string re2;    // for Latin-1 text; like CMake's, an invalid pattern matches nothing
  std::string error;  // why CMake refuses it, if it does
};

// ctest ends a line at a NUL, so the result takes one for a newline. `most_groups` depends on CMake's version.
Translation translate_regex(std::string_view pattern, std::size_t most_groups);

}  // namespace cordon::ctest
