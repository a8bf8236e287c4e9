#include "protocol/short_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "protocol/frames.hpp"

namespace cordon {
namespace {

using Arguments = std::vector<std::string>;

// Deeper template arguments are copied as they are.
constexpr int deepest_template = 64;

// Whether the last argument of the standard template `name` is its default.
bool ends_with_default(std::string_view name, const Arguments& arguments) {
  if (arguments.size() < 2 || is_any(name, {"pair", "tuple", "variant"})) return false;
  const std::string& first = arguments.front();
  const std::string& last = arguments.back();
  const auto is_of_first = [&](std::string_view other) { return last == fmt::format("std::{}<{}>", other, first); };
  if (is_any(name, {"stack", "queue"})) return is_of_first("deque");
  if (name == "priority_queue" && arguments.size() == 2) return is_of_first("vector");
  if (name == "span") return last.starts_with("18446744073709551615");
  // A map's second argument is the type of its values.
  if (name.ends_with("map") && arguments.size() == 2) return false;
  return last.starts_with("std::allocator<") ||
         std::ranges::any_of(Phrases{"char_traits", "default_delete", "equal_to", "hash", "less"}, is_of_first);
}

// Appends template arguments to the text, which ends with the template's name.
void add_arguments(std::string& text, Arguments arguments) {
  std::size_t start = text.size();
  while (start > 0 && (is_word_byte(text[start - 1]) || text[start - 1] == ':')) --start;
  if (text.compare(start, 5, "std::") == 0) {
    const std::string name = text.substr(start + 5);
    while (ends_with_default(name, arguments)) arguments.pop_back();
    if (name.starts_with("basic_") && arguments.size() == 1 && is_any(arguments.front(), {"char", "wchar_t"})) {
      text.replace(start + 5, 6, arguments.front() == "char" ? "" : "w");
      return;
    }
  }
  text += fmt::format("<{}>", fmt::join(arguments, ", "));
}

// Takes text from the front of `rest`: all of it at depth 0, and otherwise one template argument.
std::string take_shortened(std::string_view& rest, int depth) {
  std::string text;
  for (int brackets = 0; !rest.empty();) {
    const char byte = rest.front();
    const bool is_operator = text.ends_with("operator") || text.ends_with("operator<") || text.ends_with("operator-") ||
                             text.ends_with("operator>") || text.ends_with("operator<=");
    if (depth > 0 && brackets == 0 && (byte == ',' || (byte == '>' && !is_operator))) break;
    if (text.ends_with("std::") && starts_with_any(rest, {"__cxx11::", "__1::", "__ndk1::"})) {
      rest.remove_prefix(rest.find(':') + 2);
    } else if (rest.starts_with("(anonymous namespace)::")) {
      rest.remove_prefix(rest.find(':') + 2);
    } else if (rest.starts_with("[abi:") && rest.find(']') != std::string_view::npos) {
      rest.remove_prefix(rest.find(']') + 1);
    } else if (byte == '<' && !is_operator && depth < deepest_template) {
      Arguments arguments;
      do {
        rest.remove_prefix(rest.starts_with(", ") ? 2 : 1);
        arguments.push_back(take_shortened(rest, depth + 1));
      } while (rest.starts_with(','));
      rest.remove_prefix(rest.empty() ? 0 : 1);
      add_arguments(text, std::move(arguments));
    } else {
      brackets += static_cast<int>(byte == '(' || byte == '{') - static_cast<int>(byte == ')' || byte == '}');
      if (!rest.starts_with(" >")) text += byte;
      rest.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace

std::string short_name(std::string_view name) { return take_shortened(name, 0); }

std::string_view without_parameters(std::string_view function) {
  const std::size_t closing = function.rfind(')');
  if (closing == std::string_view::npos || function.find_first_of(":>}", closing) != std::string_view::npos) {
    return function;
  }
  int depth = 0;
  for (std::size_t index = closing; index > 0; --index) {
    depth += static_cast<int>(function[index] == ')') - static_cast<int>(function[index] == '(');
    if (depth == 0) return function.substr(0, index).ends_with("operator") ? function : function.substr(0, index);
  }
  return function;
}

}  // namespace cordon
