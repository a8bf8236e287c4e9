// Keeps a test's text from acting as a workflow command of GitHub Actions, whose runner obeys "::name::" at the start
// of a line, after any white space, and "##[name]" anywhere in one.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

bool on_github_actions();

// How a format spells ':' and '[' without using them.
struct Escapes {
  std::string_view colon;
  std::string_view bracket;
};

inline constexpr Escapes text_escapes{"\\x3a", "\\x5b"};
inline constexpr Escapes json_escapes{"\\u003a", "\\u005b"};
inline constexpr Escapes xml_escapes{"&#58;", "&#91;"};

// Takes whole lines.
std::string without_commands(std::string_view lines, const Escapes& escapes);

}  // namespace cordon
