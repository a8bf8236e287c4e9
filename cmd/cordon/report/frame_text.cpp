#include "report/frame_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"

namespace cordon {
namespace {

// The arguments of a call share this many columns.
constexpr std::size_t argument_columns = 120;
constexpr std::size_t narrowest_argument = 20;
constexpr std::size_t widest_joined_values = 100;
constexpr std::size_t widest_named_value = 400;

// `this` is long, and says little, unless it is a bad pointer.
bool is_in_call(const Variable& variable) {
  const bool is_sound_this =
      variable.name == "this" && variable.value.starts_with("0x") && !variable.value.ends_with('>');
  return variable.kind == Variable::Kind::argument && !is_sound_this;
}

// The most columns that each argument may take.
std::size_t argument_width(const Frame& frame) {
  std::size_t width = argument_columns;
  for (; width > narrowest_argument; width -= 10) {
    std::size_t total = 0;
    for (const Variable& variable : frame.values)
      total += is_in_call(variable) ? std::min(variable.value.size(), width) : 0;
    if (total <= argument_columns) break;
  }
  return width;
}

std::string assignment(const Variable& variable, std::size_t width) {
  return fmt::format("{} = {}", printable(variable.name), fitted(printable(variable.value), width));
}

bool is_whole_in_call(const Variable& variable, const Frame& frame) {
  return is_in_call(variable) && printable(variable.value).size() <= argument_width(frame);
}

// A line names `this` by naming one of its members.
bool is_named_in(std::string_view line, const Variable& variable) {
  if (variable.name != "this") return find_word(line, variable.name) != std::string_view::npos;
  const std::string_view value = variable.value;
  for (std::size_t end = value.find(" = "); end != std::string_view::npos; end = value.find(" = ", end + 1)) {
    const std::size_t start = value.find_last_of("{ ", end - 1) + 1;
    if (find_word(line, value.substr(start, end - start)) != std::string_view::npos) return true;
  }
  return false;
}

std::string value_lines(const std::vector<std::string>& assignments) {
  if (assignments.empty()) return {};
  const std::string joined = fmt::format("{}", fmt::join(assignments, ", "));
  return fmt::format("        {}\n", joined.size() <= widest_joined_values
                                         ? joined
                                         : fmt::format("{}", fmt::join(assignments, "\n        ")));
}

}  // namespace

std::string call_text(const Frame& frame) {
  if (frame.function.empty()) return "??";
  const std::string function = short_name(frame.function);
  std::vector<std::string> arguments;
  const std::size_t width = argument_width(frame);
  for (const Variable& variable : frame.values) {
    if (is_in_call(variable)) arguments.push_back(assignment(variable, width));
  }
  if (arguments.empty()) return printable(function);
  return fmt::format("{}({})", printable(without_parameters(function)), fmt::join(arguments, ", "));
}

std::string named_values_text(const Frame& frame, std::string_view source_line) {
  std::vector<std::string> assignments;
  for (const Variable& variable : frame.values) {
    if (!is_whole_in_call(variable, frame) && is_named_in(source_line, variable))
      assignments.push_back(assignment(variable, widest_named_value));
  }
  return value_lines(assignments);
}

std::string all_values_text(const Frame& frame) {
  std::vector<std::string> assignments;
  for (const Variable& variable : frame.values) {
    if (!is_whole_in_call(variable, frame)) assignments.push_back(assignment(variable, SIZE_MAX));
  }
  return value_lines(assignments);
}

std::size_t blamed_frame(std::span<const Frame> frames, std::string_view place) {
  const auto is_blamed = [&](const Frame& frame) {
    const std::string name = plain_name(frame.function);
    // A bucket says of which program `main` is.
    return !name.empty() && (place == name || place.starts_with(name + " of "));
  };
  return static_cast<std::size_t>(std::ranges::find_if(frames, is_blamed) - frames.begin());
}

}  // namespace cordon
