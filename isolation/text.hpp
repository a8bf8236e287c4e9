// Small operations on text that the standard library lacks.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace cordon {

inline constexpr std::string_view blanks = " \t\r\n";

inline bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Removes `prefix` from the text. False if the text does not start with it.
inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view trimmed(std::string_view text, std::string_view unwanted = blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

// Changes only ASCII letters.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return lower;
}

}  // namespace cordon
