#include "base/github_commands.hpp"

#include <cstdlib>

namespace cordon {

bool on_github_actions() {
  const char* value = std::getenv("GITHUB_ACTIONS");
  return value != nullptr && std::string_view(value) == "true";
}

std::string without_commands(std::string_view lines, const Escapes& escapes) {
  std::string text;
  text.reserve(lines.size());
  // The runner trims all of Unicode's spaces, so only visible ASCII counts as the start of a line's text.
  bool in_margin = true;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const char byte = lines[index];
    if (in_margin && lines.substr(index).starts_with("::")) {
      text += escapes.colon;
    } else if (byte == '[' && text.ends_with("##")) {
      text += escapes.bracket;
    } else {
      text += byte;
    }
    const bool visible = byte >= '!' && byte <= '~';
    in_margin = byte == '\n' || byte == '\r' || (in_margin && !visible);
  }
  return text;
}

}  // namespace cordon
