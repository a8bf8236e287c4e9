#include "generate/explore/preconditions.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "generate/explore/meaning.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

// The statements of the function that come before the assert, and last the start of its own, such as an `if`.
std::vector<std::string> earlier_statements(const FailedAssert& failed) {
  static const RE2 comment(R"((?m)//.*$|^\s*#.*$|/\*(?s:.*?)\*/)", RE2::Latin1);
  std::string source = failed.source;
  RE2::GlobalReplace(&source, comment, "");
  const RE2 last_definition("(?s).*" + RE2::QuoteMeta(failed.function) + R"(\s*\([^;{]*\{(.*))", RE2::Latin1);
  std::string body;
  RE2::FullMatch(source, last_definition, &body);
  return split(body, ";");
}

}  // namespace

bool rejects_arguments(const FailedAssert& failed) {
  static const RE2 declaration(R"(^[\s{}]*(?:[\w:<>,]+[\s*&]+)+(\w+)\s*(?:$|=|\[|\{))", RE2::Latin1);
  static const RE2 check(R"((?i)assert|\breturn\b|\bthrow\b|^\s*\(void\))", RE2::Latin1);
  static const RE2 constant(R"re(^(?:0\b|false\b|!"))re", RE2::Latin1);
  static const RE2 member(R"((?:\.|->)\w+)", RE2::Latin1);
  static const RE2 below_limit(R"((?i)[^<]<\s[^&|]*(?:cap|max|limit))", RE2::Latin1);
  static const RE2 returns_next(R"(^[^;]*;\s*return\b)", RE2::Latin1);
  std::vector<std::string> statements = earlier_statements(failed);
  // `if (bad) { assert(false); return; }` is `assert(!bad)` in other words.
  const bool is_constant = RE2::PartialMatch(failed.expression, constant);
  std::string variables =
      is_constant && RE2::PartialMatch(failed.later_source, returns_next) ? statements.back() : failed.expression;
  statements.pop_back();
  RE2::GlobalReplace(&variables, member, "");
  const auto mentions = [&](const std::string& name) {
    return !name.empty() && find_word(variables, name) != std::string::npos;
  };
  // After the function has done some work, an assert checks that work.
  for (const std::string& statement : statements) {
    if (RE2::PartialMatch(statement, check)) continue;
    if (std::string local; !RE2::PartialMatch(statement, declaration, &local) || mentions(local)) return false;
  }
  if (std::ranges::any_of(failed.arguments, mentions)) return true;
  const bool asks_for_room =
      has_word(failed.expression, {"empty", "full"}) || RE2::PartialMatch(failed.expression, below_limit);
  return failed.may_check_object && !is_constant && (failed.has_fresh_objects || asks_for_room);
}

}  // namespace cordon::exploring
