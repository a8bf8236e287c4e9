#include "generate/code/test_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "generate/code/source_text.hpp"
#include "isolation/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

// The formats of a framework's assertions, by Assertion::Kind. They take the macro's prefix and the two sides.
struct AssertionForms {
  std::array<std::string_view, 6> by_kind;
  std::string_view real;
  std::string_view goes_on;
  std::string_view ends;
};

const AssertionForms& forms_of(TestFramework framework) {
  static constexpr AssertionForms gtest{{"{0}_EQ({1}, {2});", "{0}_STREQ({1}, {2});", "{0}_TRUE({1});",
                                         "{0}_FALSE({1});", "{0}_EQ({1}, nullptr);", "{0}_NE({1}, nullptr);"},
                                        "{0}_DOUBLE_EQ({1}, {2});",
                                        "EXPECT",
                                        "ASSERT"};
  static constexpr AssertionForms expressions{{"{0}({1} == {2});", "{0}(std::string({1}) == {2});", "{0}({1});",
                                               "{0}_FALSE({1});", "{0}(({1} == nullptr));", "{0}(({1} != nullptr));"},
                                              "{0}({1} == {2});",
                                              "CHECK",
                                              "REQUIRE"};
  static constexpr AssertionForms cmocka{{"{0}_int_equal({1}, {2});", "{0}_string_equal({1}, {2});", "{0}_true({1});",
                                          "{0}_false({1});", "{0}_null({1});", "{0}_non_null({1});"},
                                         "{0}_true({1} == {2});",
                                         "assert",
                                         "assert"};
  return framework == TestFramework::gtest ? gtest : framework == TestFramework::cmocka ? cmocka : expressions;
}

std::string body_of(const TestCase& one, TestFramework framework) {
  std::string body = framework == TestFramework::cmocka ? "  (void)state;\n" : "";
  for (const std::string& statement : one.statements) body += "  " + statement + '\n';
  const AssertionForms& forms = forms_of(framework);
  for (const Assertion& check : one.assertions) {
    const std::string_view form = check.is_real ? forms.real : forms.by_kind.at(static_cast<std::size_t>(check.kind));
    body +=
        "  " +
        fmt::format(fmt::runtime(form), check.ends_case ? forms.ends : forms.goes_on, check.actual, check.expected) +
        '\n';
  }
  return body;
}

std::string standard_includes(std::string_view code, bool is_c) {
  std::set<std::string_view> headers;
  for (const std::string_view name :
       {"array", "atomic", "chrono", "deque", "forward_list", "list", "map", "optional", "set", "span", "string",
        "string_view", "unordered_map", "unordered_set", "vector"}) {
    if (find_word(code, "std::" + std::string(name)) != std::string_view::npos) headers.insert(name);
  }
  if (holds(code, "std::stringstream")) headers.insert("sstream");
  if (holds(code, "tmpfile(")) headers.insert("stdio.h");
  if (holds(code, "std::make_")) headers.insert("memory");
  if (holds(code, "std::next(")) headers.insert("iterator");
  if (holds(code, "std::move(")) headers.insert("utility");
  if (holds(code, "INFINITY") || contains_any(code, {"NAN", "isnan("})) headers.insert(is_c ? "math.h" : "cmath");
  std::string lines;
  for (const std::string_view header : headers) lines += fmt::format("#include <{}>\n", header);
  return lines.empty() ? lines : lines + '\n';
}

}  // namespace

std::string framework_includes(TestFramework framework, bool has_main) {
  switch (framework) {
    case TestFramework::gtest: return "#include <gtest/gtest.h>\n\n";
    case TestFramework::catch2:
      return fmt::format(
          "#if __has_include(<catch2/catch_all.hpp>)\n#include <catch2/catch_all.hpp>\n#else\n{}"
          "#include <catch2/catch.hpp>\n#endif\n\n",
          has_main ? "#define CATCH_CONFIG_RUNNER\n" : "");
    case TestFramework::doctest:
      return fmt::format(
          "{}#if __has_include(<doctest/doctest.h>)\n#include <doctest/doctest.h>\n#else\n#include \"doctest.h\"\n"
          "#endif\n\n",
          has_main ? "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n" : "");
    case TestFramework::cmocka: break;
  }
  return "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n\n#include "
         "<cmocka.h>\n\n";
}

std::string framework_main(TestFramework framework, std::string_view cmocka_cases) {
  switch (framework) {
    case TestFramework::gtest:
      return "\nint main(int argc, char** argv) {\n  ::testing::InitGoogleTest(&argc, argv);\n"
             "  return RUN_ALL_TESTS();\n}\n";
    case TestFramework::catch2:
      return "\nint main(int argc, char** argv) { return Catch::Session().run(argc, argv); }\n";
    case TestFramework::doctest: return {};
    case TestFramework::cmocka: break;
  }
  return fmt::format(
      "\nint main(void) {{\n  const struct CMUnitTest tests[] = {{{}}};\n"
      "  return cmocka_run_group_tests(tests, NULL, NULL);\n}}\n",
      cmocka_cases);
}

std::vector<std::string> TestFile::names_of(std::span<const TestCase> cases) const {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const TestCase& one : cases) {
    // The prefixes keep a name from clashing with the code under test, and from starting with a digit.
    const std::string name = framework == TestFramework::cmocka
                                 ? "test_" + snake_case(one.suite + ' ' + one.name)
                                 : title_case(with_acronyms_apart(one.suite)) + "Test." + title_case(one.name);
    const int use = ++uses[name];
    names.push_back(use == 1 ? name : fmt::format("{}{}{}", name, framework == TestFramework::cmocka ? "_" : "", use));
  }
  return names;
}

std::string TestFile::text(std::span<const TestCase> cases) const {
  const std::vector<std::string> names = names_of(cases);
  std::string code;
  std::string cmocka_cases;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const std::string& name = names[index];
    const std::size_t dot = name.find('.');
    if (index > 0) code += '\n';
    // The full stop keeps a backslash from joining the next line to the comment.
    if (!cases[index].comment.empty()) code += "// " + printable(cases[index].comment) + ".\n";
    code += framework == TestFramework::gtest ? fmt::format("TEST({}, {})", name.substr(0, dot), name.substr(dot + 1))
            : framework == TestFramework::cmocka ? fmt::format("static void {}(void** state)", name)
                                                 : fmt::format("TEST_CASE({})", string_literal(name));
    code += " {\n" + body_of(cases[index], framework) + "}\n";
    cmocka_cases += fmt::format("\n      cmocka_unit_test({}),{}", name, index + 1 == cases.size() ? "\n  " : "");
  }
  return framework_includes(framework, has_main) + standard_includes(code, framework == TestFramework::cmocka) +
         includes + '\n' + code + (has_main ? framework_main(framework, cmocka_cases) : "");
}

std::vector<std::string> TestFile::libraries() const {
  if (framework == TestFramework::gtest) return {"-lgtest", "-pthread"};
  return {framework == TestFramework::cmocka ? "-lcmocka" : "-pthread"};
}

}  // namespace cordon
