#include "base/shell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace cordon {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view("%+,-./:=@_").find(static_cast<char>(byte)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool is_printable = printable_block(word) == word;
  std::string quoted = "'";
  for (const char byte : word) {
    const auto code = static_cast<unsigned char>(byte);
    if (byte == '\'') {
      quoted += R"('\'')";
    } else if (is_printable || byte == '\n' || std::isprint(code) != 0) {
      quoted += byte;
    } else {
      quoted += fmt::format(R"sh('"$(printf '\{:03o}')"')sh", code);
    }
  }
  return quoted + "'";
}

std::string shell_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

}  // namespace cordon
