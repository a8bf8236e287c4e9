#include "sources/automake/test.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "isolation/text.hpp"
#include "sources/automake/shell_text.hpp"
#include "sources/programs.hpp"

namespace cordon::automake {
namespace {

namespace fs = std::filesystem;
using Driver = Test::Driver;

Driver kind_of_driver(const fs::path& script) {
  const fs::path name = script.filename();
  if (name != "test-driver" && name != "tap-driver.sh" && name != "tap-driver.pl") return Driver::custom;
  const std::string text = script_text(script);
  if (!holds(text, "<bug-automake@gnu.org>") && !holds(text, R"($ME = "tap-driver.pl")")) return Driver::custom;
  return name == "test-driver" ? Driver::exit_status : Driver::tap;
}

// False for a flag that cordon does not know.
bool read_tap_flags(const Words& flags, Test& test) {
  for (auto flag = flags.begin(); flag < flags.end(); ++flag) {
    if (*flag == "--merge" || *flag == "--no-merge") {
      test.merges_streams = *flag == "--merge";
    } else if (*flag == "--ignore-exit") {
      test.ignores_exit_status = true;
    } else if ((*flag == "--diagnostic-string" || *flag == "--stderr-prefix") && flag + 1 != flags.end()) {
      ++flag;
    } else if (*flag != "--comments" && *flag != "--no-comments") {
      return false;
    }
  }
  return true;
}

// cordon does the work of Automake's own drivers. Of their command, only the variables that it sets remain.
void replace_stock_driver(const fs::path& folder, Test& test) {
  test.driver = Driver::custom;
  const Words words = tokens_of(test.custom_driver + " " + test.driver_flags);
  const auto command = std::ranges::find_if(
      words, [](const std::string& word) { return file_name(word) != "env" && !is_assignment(word); });
  const auto script = command != words.end() && is_interpreter(*command) ? command + 1 : command;
  if (script == words.end()) return;
  const Driver kind = kind_of_driver(folder / unquoted(*script));
  const Words flags(script + 1, words.end());
  if (kind == Driver::custom || !(kind == Driver::tap ? read_tap_flags(flags, test) : flags.empty())) return;
  test.driver = kind;
  test.environment += fmt::format(" {}", fmt::join(words.begin(), command, " "));
  test.custom_driver = test.driver_flags = "";
  // These move the driver's own output, and not the test's.
  static const RE2 of_output(R"((^|\s)[12]?>[>&]?\s*\S+)", RE2::Latin1);
  RE2::GlobalReplace(&test.redirections, of_output, "");
}

// Automake 1.11 has no driver.
void read_command(const fs::path& folder, Test& test) {
  static const RE2 parts(R"re((?s)(?:(.*?) --test-name "\$f"\s+--log-file \S+ --trs-file \S+(.*?) -- )?)re"
                         R"re((.*)\s"\$tst"(\s.*|))re",
                         RE2::Latin1);
  std::string command = test.recipe->command;
  static const RE2 line_break(R"(\\\n)", RE2::Latin1);
  RE2::GlobalReplace(&command, line_break, " ");
  if (!RE2::FullMatch(command, parts, &test.custom_driver, &test.driver_flags, &test.compiler, &test.redirections)) {
    test.driver = Driver::own_rule;
  } else if (!test.custom_driver.empty()) {
    replace_stock_driver(folder, test);
  }
}

Test test_in(const Folder& folder, const Recipe& recipe, std::string_view name) {
  const std::string srcdir = recipe["srcdir"] + "/";
  if (&recipe != &folder.whole) consume_prefix(name, srcdir);
  Test test{.recipe = &recipe, .name = std::string(name), .environment = recipe["environment"]};
  std::error_code absent;
  test.file = (!is_regular_file(folder.path / name, absent) ? srcdir : name.starts_with('/') ? "" : "./") + test.name;
  const Words failing = recipe.words("XFAIL_TESTS");
  test.is_expected_to_fail = std::ranges::count(failing, test.name) + std::ranges::count(failing, test.file) > 0;
  return test;
}

Test parallel_test(const Folder& folder, const std::string& name, const std::string& log) {
  const auto found = folder.tests.find(log);
  if (found == folder.tests.end()) {
    return {.recipe = &folder.whole,
            .name = name,
            .log = log,
            .needs = folder.rule_for(log).prerequisites,
            .driver = Driver::own_rule};
  }
  const Recipe& recipe = found->second;
  Test test = test_in(folder, recipe, recipe["test"].empty() ? name : recipe["test"]);
  test.log = log;
  test.needs = recipe.words("needs");
  test.has_hard_errors = recipe["DISABLE_HARD_ERRORS"].empty();
  read_command(folder.path, test);
  return test;
}

}  // namespace

std::string Test::harness_variables() const {
  const std::string folder = shell_word(file.substr(0, file.size() - std::min(file.size(), name.size())));
  if (log.empty()) return fmt::format("dir={} tst={}", folder, shell_word(name));
  return fmt::format("f={} log={} dir={}; p=$f b=${{log%.log}} tst=$dir$f", shell_word(name), shell_word(log), folder);
}

std::vector<Test> tests_of(const Folder& folder) {
  const Words names = folder.whole.words("tests");
  const Words logs = folder.whole.words("logs");
  std::vector<Test> tests;
  std::set<std::string_view> seen;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    if (!seen.insert(logs[index]).second) continue;
    tests.push_back(parallel_test(folder, names.size() == logs.size() ? names[index] : logs[index], logs[index]));
  }
  if (!logs.empty()) return tests;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    tests.push_back(test_in(folder, folder.whole, name));
    tests.back().redirections = folder.whole["redirections"];
  }
  return tests;
}

bool is_interpreter(const std::string& word) {
  static const std::set<std::string_view> names{"bash", "dash", "ksh", "perl", "sh"};
  return names.contains(file_name(word));
}

}  // namespace cordon::automake
