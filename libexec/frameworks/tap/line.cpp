#include "frameworks/tap/line.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

namespace cordon::tap {
namespace {

// A number that overflows is treated as beyond every limit.
std::uint64_t number_from(std::string_view digits) {
  std::uint64_t number = UINT64_MAX;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

std::string unescaped(std::string text) {
  static const RE2 escape(R"(\\([\\#]))", RE2::Latin1);
  RE2::GlobalReplace(&text, escape, R"(\1)");
  return text;
}

void read_description(std::string text, Line& line) {
  // In "Foo#skip" the sign is part of the name.
  static const RE2 directive(R"((?i)(?:(.*?)\s+)?#\s*(?:(skip)\S*|todo\b:?)\s*(.*))", RE2::Latin1);
  static const RE2 dash(R"(^-(\s+|$))", RE2::Latin1);
  std::string skip;
  if (std::string name; RE2::FullMatch(text, directive, &name, &skip, &line.reason)) {
    line.directive = skip.empty() ? Line::Directive::todo : Line::Directive::skip;
    line.reason = unescaped(std::move(line.reason));
    text = std::move(name);
  }
  RE2::Replace(&text, dash, "");
  line.name = unescaped(std::move(text));
}

}  // namespace

Line parse_line(std::string_view text) {
  static const RE2 point(R"((not\s+)?ok(?:\s+(\d+))?(?:\s+(.*))?)", RE2::Latin1);
  static const RE2 plan(R"((?i)1\.\.(\d+)\s*(?:#\s*(?:skip\S*\s*)?(.*)|todo[\d\s;]*)?)", RE2::Latin1);
  static const RE2 bail_out(R"((?i)bail out!\s*(.*))", RE2::Latin1);
  static const RE2 subtest(R"(#\s*Subtest(?::\s*(.*))?)", RE2::Latin1);

  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  Line line{.indent = std::min(text.find_first_not_of(' '), text.size())};
  const std::string rest(text.substr(line.indent));
  std::string negation;
  std::string digits;
  if (std::string description; RE2::FullMatch(rest, point, &negation, &digits, &description)) {
    line.kind = Line::Kind::point;
    line.ok = negation.empty();
    read_description(std::move(description), line);
  } else if (RE2::FullMatch(rest, plan, &digits, &line.reason)) {
    line.kind = Line::Kind::plan;
  } else if (RE2::FullMatch(rest, bail_out, &line.reason)) {
    line.kind = Line::Kind::bail_out;
  } else if (RE2::FullMatch(rest, subtest, &line.name)) {
    line.kind = Line::Kind::subtest;
  } else {
    line.kind = rest.empty()            ? Line::Kind::blank
                : rest.starts_with('#') ? Line::Kind::comment
                : rest == "---"         ? Line::Kind::yaml_start
                : rest == "..."         ? Line::Kind::yaml_end
                                        : Line::Kind::other;
  }
  if (!digits.empty()) line.number = number_from(digits);
  return line;
}

}  // namespace cordon::tap
