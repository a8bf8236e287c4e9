// Wildcard matching. Each user parses its own syntax into a Glob.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cordon {

struct GlobSymbol {
  enum class Kind : std::uint8_t { literal, any_byte, any_character, any_text };  // characters are UTF-8
  Kind kind = Kind::literal;
  char byte = 0;
};

using Glob = std::vector<GlobSymbol>;

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

inline std::size_t after_character(std::string_view text, std::size_t at) {
  ++at;
  while (at < text.size() && continues_character(text[at])) ++at;
  return at;
}

// Only the latest * is ever retried, which bounds the work by the product of the two lengths.
inline bool glob_matches(const Glob& glob, std::string_view text) {
  using Kind = GlobSymbol::Kind;
  std::size_t next = 0;
  std::optional<std::size_t> after_star;
  std::size_t star_end = 0;
  const auto next_is = [&](Kind kind) { return next < glob.size() && glob[next].kind == kind; };
  for (std::size_t at = 0; at < text.size();) {
    if (next_is(Kind::any_text)) {
      after_star = ++next;
      star_end = at;
    } else if (next_is(Kind::any_character)) {
      ++next;
      at = after_character(text, at);
    } else if (next_is(Kind::any_byte) || (next_is(Kind::literal) && glob[next].byte == text[at])) {
      ++next;
      ++at;
    } else if (after_star) {
      next = *after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  while (next_is(Kind::any_text)) ++next;
  return next == glob.size();
}

}  // namespace cordon
