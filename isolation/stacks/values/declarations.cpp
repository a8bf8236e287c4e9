#include "declarations.hpp"

#include <algorithm>

#include "protocol/frames.hpp"

namespace cordon {
namespace {

// The source from the start of that line; empty if it has fewer.
std::string_view from_line(std::string_view source, std::uint64_t line) {
  for (; line > 1 && !source.empty(); --line) source.remove_prefix(std::min(source.find('\n'), source.size() - 1) + 1);
  return source;
}

// The length of the comment or the literal at the start of the code; else 1.
std::size_t token_length(std::string_view code) {
  if (code.starts_with("//")) return std::min(code.find('\n'), code.size());
  if (code.starts_with("/*")) return std::min(code.find("*/", 2), code.size() - 2) + 2;
  if (code.front() != '"' && code.front() != '\'') return 1;
  for (std::size_t end = 1; end < code.size() && code[end] != '\n'; end += code[end] == '\\' ? 2U : 1U) {
    if (code[end] == code.front()) return end + 1;
  }
  return 1;  // a digit separator
}

// For code that begins at a declared name. The declaration ends at a semicolon, or with the head of a statement, as in
// `for (int item : items)`.
bool ends_declaration(std::string_view code) {
  for (int depth = 0; !code.empty(); code.remove_prefix(token_length(code))) {
    const char byte = code.front();
    const std::string_view next = code.substr(std::min(code.find_first_not_of(" \t", 1), code.size()), 1);
    const bool closes_declarator = is_any(next, {"(", "[", "="});  // as in `int (*function)(int) = ...`
    if (depth == 0 && (byte == ';' || (byte == ')' && !closes_declarator))) return true;
    if (byte == '(' || byte == '{') ++depth;
    if ((byte == ')' || byte == '}') && depth > 0) --depth;
  }
  return false;
}

}  // namespace

bool is_past_declaration(std::string_view source, std::string_view name, std::uint64_t declared_line,
                         const SourcePlace& now) {
  if (now.line < declared_line) return false;
  const std::string_view declaration = from_line(source, declared_line);
  const std::size_t start = find_word(declaration.substr(0, declaration.find('\n')), name);
  if (start == std::string_view::npos) return now.line > declared_line;
  const std::size_t end =
      declaration.size() - from_line(declaration, now.line - declared_line + 1).size() + std::max(now.column, 1U) - 1;
  return end > start && ends_declaration(declaration.substr(start, end - start));
}

}  // namespace cordon
