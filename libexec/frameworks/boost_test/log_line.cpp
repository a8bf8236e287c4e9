#include "frameworks/boost_test/log_line.hpp"

#include <fmt/format.h>

#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::boost_test {
namespace {

using Kind = LogLine::Kind;
constexpr std::size_t nowhere = std::string_view::npos;

LogLine with_name(Kind kind, std::string_view rest, std::size_t name_end, std::size_t mark_size) {
  if (name_end == nowhere) return {.kind = kind, .name = rest, .is_unfinished = true};
  return {.kind = kind, .name = rest.substr(0, name_end), .text = rest.substr(name_end + mark_size)};
}

// `rest` is as in: case "name"...
LogLine about_unit(Kind kind, std::string_view rest) {
  const LogLine::Unit unit = rest.starts_with('c')   ? LogLine::Unit::test_case
                             : rest.starts_with('s') ? LogLine::Unit::suite
                                                     : LogLine::Unit::module;
  if (!consume_prefix(rest, "case \"") && !consume_prefix(rest, "suite \"") && !consume_prefix(rest, "module \""))
    return {};
  const std::string_view mark = kind == Kind::skipped ? "\" is skipped because " : "\"; testing time: ";
  std::size_t name_end = kind == Kind::entering ? nowhere : rest.rfind(mark);
  const bool has_mark = name_end != nowhere;
  if (!has_mark && kind == Kind::skipped) return {};
  if (!has_mark && rest.ends_with('"')) name_end = rest.size() - 1;
  LogLine line = with_name(kind, rest, name_end, has_mark ? mark.size() : 1);
  line.unit = unit;
  return line;
}

LogLine parse_entry(std::string_view rest) {
  const auto in_unit = [&](Kind kind) { return with_name(kind, rest, rest.find("\": "), 3); };
  if (consume_prefix(rest, "Entering test ")) return about_unit(Kind::entering, rest);
  if (consume_prefix(rest, "Leaving test ")) return about_unit(Kind::leaving, rest);
  if (consume_prefix(rest, "error: in \"")) return in_unit(Kind::error);
  if (consume_prefix(rest, "fatal error: in \"")) return in_unit(Kind::fatal_error);
  if (consume_prefix(rest, "warning: in \"")) return in_unit(Kind::warning);
  if (consume_prefix(rest, "Test setup error: ")) return {.kind = Kind::setup_error, .text = rest};
  if (rest.starts_with("last checkpoint")) return {.kind = Kind::checkpoint, .text = rest};
  if (rest.starts_with("info: ")) return {.kind = Kind::info, .text = rest};
  const bool is_chatter =
      (rest.starts_with("Running ") && (rest.ends_with(" case...") || rest.ends_with(" cases..."))) ||
      (rest.starts_with("Test case ") && rest.ends_with(" did not check any assertions"));
  if (is_chatter) return {Kind::chatter};
  return consume_prefix(rest, "Test ") ? about_unit(Kind::skipped, rest) : LogLine{};
}

}  // namespace

LogLine parse_log_line(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (LogLine parsed = parse_entry(line); parsed.kind != Kind::text) return parsed;
  // Most entries start with "file(line): ".
  const std::size_t close = line.find("): ");
  const std::size_t open = close == nowhere ? nowhere : line.rfind('(', close);
  LogLine parsed = open == nowhere ? LogLine{} : parse_entry(line.substr(close + 3));
  if (parsed.kind == Kind::text) return {.text = line};
  if (!line.starts_with("unknown location(")) {
    parsed.place = fmt::format("{}:{}: ", line.substr(0, open), ungrouped(line.substr(open + 1, close - open - 1)));
  }
  return parsed;
}

}  // namespace cordon::boost_test
