#include "sources/ctest/regex.hpp"
#include "base/text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>

#include "sources/ctest/command.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon::testing {
namespace {

constexpr std::size_t most_groups = 9;

// One digit for each text, or "invalid".
std::string our_answer(const std::string& pattern, const Words& texts) {
  const ctest::Translation translation = ctest::translate_regex(pattern, most_groups);
  const RE2 compiled(translation.re2, RE2::Latin1);
  REQUIRE(compiled.ok());
  std::string answer;
  for (const std::string& text : texts) answer += RE2::PartialMatch(text, compiled) ? '1' : '0';
  if (translation.error.empty()) return answer;
  CHECK(answer == std::string(texts.size(), '0'));
  return "invalid";
}

std::string random_text(std::mt19937& random, const Words& parts, std::size_t most) {
  std::string text;
  for (std::size_t left = 1 + random() % most; left > 0; --left) text += parts[random() % parts.size()];
  return text;
}

// list(FILTER) matches as ctest does. An invalid pattern ends a script, so each of those needs a process.
std::string cmake_script(const Words& patterns, const Words& texts) {
  std::string script = "function(try pattern)\n";
  for (const std::string& text : texts) {
    script += fmt::format(R"(set(text [=[
{}]=])
list(FILTER text INCLUDE REGEX "${{pattern}}")
list(LENGTH text found)
string(APPEND answer ${{found}})
)",
                          text);
  }
  script += "message(${answer})\nendfunction()\n";
  for (const std::string& pattern : patterns) script += fmt::format("try([=[\n{}]=])\n", pattern);
  return script;
}

TEST_CASE("seeded patterns match what they match in cmake") {
  const Words tokens = {"a",  "b",  "d",    "-",   "]",     "[",    "^",     "$",        ".",      "*",
                        "+",  "?",  "|",    "(",   ")",     "\\",   "\n",    "{2}",      "\\d",    "[^",
                        "[a", "b]", "[ab]", "a-d", "(a|b)", "(a|)", "[]-a]", "\xc3\xa9", "[a-b-d]"};
  const Words letters = {"a", "a", "b", "b", "c", "d", "-", "]", "[", "^", "$", "\\", "\n", "{2}", "1", "\xc3\xa9"};
  std::mt19937 random(20240607);
  Words texts = {"\n"};
  while (texts.size() < 40) texts.push_back(random_text(random, letters, 5) + "\n");
  Words valid;
  Words invalid;
  while (valid.size() < 1500) {
    const std::string pattern = random_text(random, tokens, 6);
    (our_answer(pattern, {}) == "invalid" ? invalid : valid).push_back(pattern);
  }

  const Workspace workspace;
  const Finished finished = workspace.execute({"cmake", "-P", workspace.write("valid", cmake_script(valid, texts))});
  const Words answers = split(finished.err, "\n");
  REQUIRE(answers.size() > 1);
  for (std::size_t index = 0; index < valid.size(); ++index) {
    INFO(valid[index]);
    REQUIRE(answers.at(index) == our_answer(valid[index], texts));
  }
  for (std::size_t index = 0; index < 100; ++index) {
    INFO(invalid.at(index));
    const std::string script = workspace.write("invalid", cmake_script({invalid[index]}, {"a"}));
    CHECK(contains(workspace.execute({"cmake", "-P", script}).err, "failed to compile"));
  }
}

TEST_CASE("anchors hold the whole output, and a dot takes a newline") {
  CHECK(our_answer("^one.two.$", {"one\ntwo\n", "zero\none\ntwo\n", "one\ntwo\nthree\n"}) == "100");
  CHECK(our_answer("two$", {"two\n"}) == "0");
}

TEST_CASE("a NUL counts as the end of a line") {
  const Words texts = {std::string("a\0b\n", 4)};
  CHECK(our_answer("a\nb", texts) == "1");
  CHECK(our_answer("a[^\n]b", texts) == "0");
}

TEST_CASE("groups are limited") {
  CHECK(our_answer("(((((((((a)))))))))", {"a"}) == "1");
  CHECK(our_answer("(((((((((a)))))))))()", {"a"}) == "invalid");
  CHECK(our_answer(std::string(1'000'000, '('), {"a"}) == "invalid");
}

}  // namespace
}  // namespace cordon::testing
