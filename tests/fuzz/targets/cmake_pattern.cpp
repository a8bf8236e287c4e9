// CMake's regular expressions.
#include <re2/re2.h>

#include "fuzz/target.hpp"
#include "sources/ctest/regex.hpp"

namespace cordon::fuzz {
namespace {

const Target cmake_pattern_target("cmake_pattern", [](std::string_view input) {
  constexpr std::size_t most_groups = 31;
  const ctest::Translation translation = ctest::translate_regex(input, most_groups);
  const RE2 pattern(translation.re2, RE2::Latin1);
  require(pattern.ok(), "a translated pattern compiles");
  const bool matches = RE2::PartialMatch({input.data(), input.size()}, pattern);
  require(translation.error.empty() || !matches, "an invalid pattern matches nothing");
  const bool is_literal = input.find_first_of(std::string_view("^$.[()|?+*\\\0", 12)) == std::string_view::npos;
  require(matches || !is_literal, "a literal pattern matches itself");
});

}  // namespace
}  // namespace cordon::fuzz
