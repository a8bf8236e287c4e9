#include "generate/code/source_text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cctype>

#include "base/text.hpp"
#include "base/usage_error.hpp"

namespace cordon {

std::string string_literal(std::string_view bytes, char quote) {
  std::string beyond_ascii;
  for (const char byte : bytes) beyond_ascii += (byte & 0x80) != 0 ? byte : ' ';
  const bool is_plain_utf8 = printable(beyond_ascii) == beyond_ascii;
  std::string quoted(1, quote);
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (const std::size_t named = std::string_view("\n\t\r\\").find(byte); named != std::string_view::npos) {
      quoted += {'\\', "ntr\\"[named]};
    } else if (code < ' ' || code == 0x7f || (code > 0x7f && !is_plain_utf8)) {
      quoted += fmt::format("\\{:03o}", code);  // a hexadecimal escape would take the digits after it
    } else {
      // Two question marks would start a trigraph.
      quoted.append(byte == quote || (byte == '?' && quoted.ends_with('?')) ? "\\" : "") += byte;
    }
  }
  return quoted + quote;
}

bool is_keyword(const std::string& name) {
  static const RE2 keywords(
      "alignas|alignof|and|asm|auto|bitand|bitor|bool|break|case|catch|char|class|compl|concept|const|consteval|"
      "constexpr|constinit|continue|decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for|"
      "friend|goto|if|inline|int|long|main|mutable|namespace|new|noexcept|not|nullptr|operator|or|private|protected|"
      "public|register|requires|return|short|signed|sizeof|static|struct|switch|template|this|throw|true|try|typedef|"
      "typeid|typename|union|unsigned|using|virtual|void|volatile|while|xor");
  return RE2::FullMatch(name, keywords);
}

std::string with_acronyms_apart(std::string name) {
  static const RE2 joined("([A-Z])([A-Z][a-z])");
  RE2::GlobalReplace(&name, joined, R"(\1 \2)");
  return name;
}

std::string snake_case(std::string_view name) {
  std::string text;
  unsigned char previous = 0;
  for (const char byte : name) {
    const auto letter = static_cast<unsigned char>(byte);
    const bool starts_word = std::isalnum(previous) == 0 || (std::isupper(letter) != 0 && std::islower(previous) != 0);
    if (std::isalnum(letter) != 0) text.append(starts_word && !text.empty() ? "_" : "") += char(std::tolower(letter));
    previous = letter;
  }
  return text.empty() ? "new" : text;
}

std::string title_case(std::string_view name) {
  std::string text;
  for (std::string word : split(snake_case(name), "_")) {
    word.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
    text += word;
  }
  return text;
}

std::string include_line(const std::string& header, const std::filesystem::path& from) {
  namespace fs = std::filesystem;
  std::error_code missing;
  const bool is_local = fs::is_regular_file(header, missing) && !header.starts_with('/');
  const std::string path = is_local ? fs::proximate(header, fs::absolute(from).parent_path()).string() : header;
  static const RE2 unfit(R"(^$|["\x00-\x1f\x7f])", RE2::Latin1);
  if (RE2::PartialMatch(path, unfit)) throw UsageError(fmt::format("--header: '{}' cannot stand in an #include", path));
  return header.starts_with('<') ? "#include " + header + '\n' : "#include \"" + path + "\"\n";
}

}  // namespace cordon
