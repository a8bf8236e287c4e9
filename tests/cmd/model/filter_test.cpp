#include "model/filter.hpp"

#include <fnmatch.h>

#include <random>
#include <vector>

#include "base/usage_error.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

bool selects(std::string_view expression, std::string_view name) {
  const std::vector<std::string> tags{"slow", "needs net"};
  return Filter(expression).selects({"build/parser_tests", name, tags});
}

std::string refusal(std::string_view expression) {
  try {
    const Filter filter(expression);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("a filter selects by name, suite and tag") {
  struct Row {
    std::string_view expression;
    std::string_view name;
    bool selected;
  };
  const std::vector<Row> rows{
      {"ser.Em", "Parser.Empty", true},
      {"parser", "Parser.Empty", false},
      {"Parser.*", "Parser.Empty", true},
      {"ser.*", "Parser.Empty", false},
      {"caf?", "café", true},
      {"caf??", "café", false},
      {"name:Parser", "Parser.Empty", false},
      {"name:Parser.Empty", "Parser.Empty", true},
      {"suite:parser_tests", "x", true},
      {"suite:build/*", "x", true},
      {"suite:parser", "x", false},
      {"tag:slow", "x", true},
      {"tag:slo", "x", false},
      {"tag:'needs net'", "x", true},
      {"'a (b) or c'", "x a (b) or c", true},
      {"\"*\"", "abc", false},
      {"'a b'*", "a b c", true},
      {"'tag:slow'", "x", false},
      {"tag::parses", "tag::parses", true},
      {"status::ok", "status::ok", true},
      {"Foo/0", "All/Foo/0", true},
      {"nothing", "nothing", true},
      {"a or b and c", "a", true},
      {"(a or b) and c", "a", false},
      {"not a and b", "c", false},
      {" not(a\tand b)\r\n", "c", true},
  };
  for (const Row& row : rows) {
    CAPTURE(row.expression, row.name);
    CHECK(selects(row.expression, row.name) == row.selected);
  }
  CHECK(Filter().selects({}));
}

TEST_CASE("a malformed filter is refused at its column") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {" ", "the expression is empty"},
      {"é b", "column 3 (`b`): two terms stand side by side"},
      {"(a b)", "column 4"},
      {"a and", "column 6 (the end): a term is missing"},
      {"or a", "column 1"},
      {"()", "column 2"},
      {"a or (b", "column 6 (`(b`): this ( is never closed"},
      {"a)", "column 2 (`)`): this ) closes nothing"},
      {"tag:'x", "column 5 (`'x`): this quote is never closed"},
      {"tag: x", "no text to match"},
      {"''", "no text to match"},
      {"status:broken", "a status is one of passed, failed"},
      {std::string(100'000, '('), "deeper than 64"},
  };
  for (const auto& row : rows) {
    const std::string message = refusal(row.first);
    CAPTURE(message, row.second);
    CHECK(message.find(row.second) != std::string::npos);
  }
  CHECK(selects(std::string(64, '(') + "a" + std::string(64, ')'), "a"));
}

TEST_CASE("a suite is ruled out only when none of its cases could be selected") {
  CHECK(Filter().may_select_from("a"));
  CHECK_FALSE(Filter("suite:b and x").may_select_from("a"));
  CHECK_FALSE(Filter("not (suite:a or x)").may_select_from("a"));
  CHECK(Filter("suite:b or tag:x").may_select_from("a"));
  CHECK(Filter("not (suite:a and x)").may_select_from("a"));

  const std::vector<std::string> tags{"slow"};
  CHECK(Filter("tag:slow and x").may_select_from("a", tags));
  CHECK(Filter("tag:fast or not x").may_select_from("a", tags));
  CHECK_FALSE(Filter("x and not tag:slow").may_select_from("a", tags));
  CHECK_FALSE(Filter("tag:fast").may_select_from("a", tags));
}

TEST_CASE("globs agree with fnmatch") {
  std::mt19937 random(7);
  const auto text_from = [&](std::string_view alphabet) {
    std::string text(1 + random() % 7, ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string glob = text_from("ab*?");
    const std::string name = text_from("ab");
    CAPTURE(glob, name);
    REQUIRE(selects("name:" + glob, name) == (fnmatch(glob.c_str(), name.c_str(), 0) == 0));
  }
}

TEST_CASE("many stars and long chains finish") {
  std::string stars;
  for (int star = 0; star < 200; ++star) stars += "*a";
  CHECK_FALSE(selects(stars + "b", std::string(5000, 'a')));
  std::string chain;
  for (int term = 0; term < 20'000; ++term) chain += "x or ";
  CHECK(selects(chain + "y", "y"));
}

}  // namespace
}  // namespace cordon
