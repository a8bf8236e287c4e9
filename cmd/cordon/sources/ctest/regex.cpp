#include "sources/ctest/regex.hpp"

#include <fmt/format.h>

#include <bitset>
#include <cctype>
#include <stdexcept>

namespace cordon::ctest {
namespace {

using Bytes = std::bitset<256>;

struct InvalidPattern : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Piece {
  std::string text;
  bool has_width = false;  // it never matches the empty string
};

std::string spelled(std::size_t byte) {
  const bool plain = byte < 0x80 && std::isalnum(static_cast<int>(byte)) != 0;
  return plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
}

Piece any_of(Bytes bytes) {
  bytes[0] = bytes['\n'];
  std::string ranges;
  for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
    if (!bytes[byte]) continue;
    const std::size_t first = byte;
    while (byte + 1 < bytes.size() && bytes[byte + 1]) ++byte;
    ranges += first == byte ? spelled(byte) : spelled(first) + "-" + spelled(byte);
  }
  if (bytes.none()) ranges = "^\\x00-\\xff";
  return {bytes.count() == 1 ? ranges : "[" + ranges + "]", true};
}

class Translator {
 public:
  Translator(std::string_view pattern, std::size_t most_groups) : pattern_(pattern), groups_left_(most_groups) {}

  std::string whole() {
    Piece piece = alternatives();
    if (!at_end()) throw InvalidPattern("a ) has no (");
    return std::move(piece.text);
  }

 private:
  [[nodiscard]] bool at_end() const { return at_ == pattern_.size(); }
  [[nodiscard]] bool sees(std::string_view choices) const {
    return !at_end() && choices.find(pattern_[at_]) != std::string_view::npos;
  }
  bool takes(std::string_view choices) {
    const bool seen = sees(choices);
    at_ += seen ? 1 : 0;
    return seen;
  }
  unsigned char next() { return static_cast<unsigned char>(pattern_[at_++]); }

  Piece alternatives() {
    Piece all = sequence();
    while (takes("|")) {
      const Piece other = sequence();
      all.text += "|" + other.text;
      all.has_width &= other.has_width;
    }
    return all;
  }

  Piece sequence() {
    Piece all;
    while (!at_end() && !sees("|)")) {
      const Piece piece = repetition();
      all.text += piece.text;
      all.has_width |= piece.has_width;
    }
    return all;
  }

  Piece repetition() {
    Piece piece = atom();
    if (!sees("*+?")) return piece;
    const char repeat = pattern_[at_++];
    if (repeat != '?' && !piece.has_width) throw InvalidPattern("a * or + repeats what may be empty");
    return {piece.text + repeat, repeat == '+'};
  }

  Piece atom() {
    if (sees("*+?")) throw InvalidPattern("a *, + or ? has nothing to repeat");
    if (takes("^")) return {"(?:\\A)"};
    if (takes("$")) return {"(?:\\z)"};
    if (takes(".")) return any_of(Bytes().set());
    if (takes("[")) return bracket();
    if (takes("(")) return group();
    if (takes("\\") && at_end()) throw InvalidPattern("it ends in a backslash");
    return any_of(Bytes().set(next()));
  }

  Piece group() {
    if (groups_left_-- == 0) throw InvalidPattern("it has too many groups");
    const Piece inner = alternatives();
    if (!takes(")")) throw InvalidPattern("a ( has no )");
    return {"(?:" + inner.text + ")", inner.has_width};
  }

  // Backslashes and [:classes:] mean nothing here, and a range may start where the last one ended.
  Piece bracket() {
    const bool negated = takes("^");
    Bytes bytes;
    unsigned char last = 0;
    if (sees("]-")) bytes.set(last = next());
    while (!takes("]")) {
      if (at_end()) throw InvalidPattern("a [ has no ]");
      const unsigned char byte = next();
      if (byte != '-' || at_end() || sees("]")) {
        bytes.set(last = byte);
        continue;
      }
      const unsigned char end = next();
      if (end < last) throw InvalidPattern("a range runs backwards");
      while (last < end) bytes.set(++last);
    }
    return any_of(negated ? ~bytes : bytes);
  }

  std::string_view pattern_;
  std::size_t at_ = 0;
  std::size_t groups_left_;
};

}  // namespace

Translation translate_regex(std::string_view pattern, std::size_t most_groups) {
  try {
    return {.re2 = Translator(pattern, most_groups).whole()};
  } catch (const InvalidPattern& invalid) {
    return {any_of({}).text, invalid.what()};
  }
}

}  // namespace cordon::ctest
