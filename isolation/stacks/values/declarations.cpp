#include "declarations.hpp"

#include <algorithm>

#include "isolation/text.hpp"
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

std::size_t offset_of(std::string_view source, std::uint64_t line, std::uint64_t column) {
  return std::min(source.size() - from_line(source, line).size() + std::max<std::uint64_t>(column, 1) - 1,
                  source.size());
}

std::vector<std::size_t> places_of(std::string_view code, std::string_view word) {
  std::vector<std::size_t> places;
  for (std::size_t from = 0, found = 0; (found = find_word(code.substr(from), word)) != std::string_view::npos;) {
    places.push_back(from + found);
    from += found + word.size();
  }
  return places;
}

// Clang gives no column. Of several uses on the line, the last that could follow a type is the safest guess.
std::size_t place_in_line(std::string_view line, const SourceName& variable) {
  const std::vector<std::size_t> places = places_of(line, variable.text);
  if (std::ranges::count(places, variable.column - 1) > 0) return variable.column - 1;
  const auto last = std::find_if(places.rbegin(), places.rend(), [&](std::size_t place) {
    const std::string_view before = trimmed(line.substr(0, place), " \t*&");
    return !before.empty() && !before.ends_with("->") && (is_word_byte(before.back()) || before.back() == '>');
  });
  return last != places.rend() ? *last : places.empty() ? std::string_view::npos : places.front();
}

// Only a goto that can be seen, after the declaration, is known not to skip it. A macro may hide others.
bool goto_may_skip(const FunctionSource& function, const SourceName& variable, const SourcePlace& now) {
  const auto jumps = [&](std::uint64_t first_line, std::uint64_t last_line, const SourceName& label) {
    const std::size_t begin = offset_of(function.file, first_line, 1);
    const std::string_view code = function.file.substr(begin, offset_of(function.file, last_line + 1, 1) - begin);
    return find_word(code, "goto " + std::string(label.text)) != std::string_view::npos;
  };
  return std::ranges::any_of(function.labels, [&](const SourceName& label) {
    return label.line > variable.line && label.line <= now.line &&
           (jumps(function.first_line, variable.line, label) || !jumps(variable.line, label.line, label));
  });
}

// `code` runs from a declared name to the byte at which the function stands. A case of the same block is reached
// without the declaration. So is the block's closing brace, where destructors run after a return or an exception.
bool block_may_skip(std::string_view code) {
  for (int depth = 0; !code.empty(); code.remove_prefix(token_length(code))) {
    depth += code.front() == '{' ? 1 : code.front() == '}' ? -1 : 0;
    if (depth < 0) return true;
    if (depth == 0 && holds(" \t\n;}", code.substr(0, 1)) &&
        starts_with_any(code.substr(1), {"case ", "default:", "default :"}))
      return true;
  }
  return false;
}

}  // namespace

bool is_past_declaration(const FunctionSource& function, const SourceName& variable, const SourcePlace& now) {
  if (now.line < variable.line || goto_may_skip(function, variable, now)) return false;
  const std::string_view from_declaration = from_line(function.file, variable.line);
  const std::size_t start = place_in_line(from_declaration.substr(0, from_declaration.find('\n')), variable);
  if (start == std::string_view::npos) return now.line > variable.line;
  std::size_t end = offset_of(from_declaration, now.line - variable.line + 1, now.column);
  if (now.column == 0) end = std::min(from_declaration.find_first_not_of(" \t", end), from_declaration.size());
  return end > start && ends_declaration(from_declaration.substr(start, end - start)) &&
         !block_may_skip(from_declaration.substr(start, end + 1 - start));
}

}  // namespace cordon
