#include "sources/ctest/discovered.hpp"

#include <algorithm>
#include <initializer_list>
#include <span>

namespace cordon::ctest {
namespace {

using Arguments = std::span<const std::string>;

// The SKIP_REGULAR_EXPRESSION that gtest_discover_tests gives to every test.
constexpr std::string_view stock_skip_pattern = R"(\[  SKIPPED \])";

struct Selected {
  std::string name;
  bool has_own_flags = false;
};

bool any_starts_with(Arguments arguments, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(arguments, [&](const std::string& argument) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return argument.starts_with(prefix); });
  });
}

std::string unescaped(std::string_view text, std::string_view escapable) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && escapable.find(text[at + 1]) != std::string_view::npos) ++at;
    plain += text[at];
  }
  return plain;
}

std::optional<Selected> by_gtest(std::string_view selector, Arguments rest) {
  constexpr std::string_view flag = "--gtest_filter=";
  if (!selector.starts_with(flag) || rest.empty() || rest[0] != "--gtest_also_run_disabled_tests") return std::nullopt;
  selector.remove_prefix(flag.size());
  if (selector.find_first_of("*?:") != std::string_view::npos || selector.starts_with('-')) return std::nullopt;
  return Selected{std::string(selector), any_starts_with(rest, {"--gtest_output", "--gtest_filter", "--gtest_flagfile",
                                                                "--gtest_repeat", "--gtest_list_tests"})};
}

std::optional<Selected> by_cordon(const Test& test, std::string_view selector) {
  constexpr std::string_view flag = "--case=";
  if (!selector.starts_with(flag) || test.script.find("_cordon_tests") == std::string::npos) return std::nullopt;
  return Selected{std::string(selector.substr(flag.size()))};
}

std::optional<Selected> by_doctest(std::string_view selector, Arguments rest) {
  constexpr std::string_view flag = "--test-case=";
  if (!selector.starts_with(flag)) return std::nullopt;
  return Selected{unescaped(selector.substr(flag.size()), ",\\"),
                  any_starts_with(rest, {"--reporters=", "-r=", "--out=", "-o=", "--test-case=", "-tc=",
                                         "--dt-reporters=", "--dt-r=", "--dt-out=", "--dt-o=", "--dt-test-case="})};
}

std::optional<Selected> by_catch2(std::string_view selector, Arguments rest) {
  if (selector.empty() || selector.starts_with('-')) return std::nullopt;
  // Catch2 2 lists a name that starts with # in quotes.
  if (selector.starts_with("\"#") && selector.ends_with('"')) selector = selector.substr(1, selector.size() - 2);
  const bool selects_more = !rest.empty() && !rest[0].starts_with('-');
  return Selected{unescaped(selector, "\\,[];"),
                  selects_more || any_starts_with(rest, {"--reporter", "-r", "--out", "-o"})};
}

// Nothing marks the commands of Catch2 and doctest, but their modules write scripts named after the target and
// "_tests", and put the case's name inside the test's.
std::optional<Selected> by_any_framework(const Test& test, std::string_view selector, Arguments rest) {
  if (auto selected = by_gtest(selector, rest)) return selected;
  if (auto selected = by_cordon(test, selector)) return selected;
  if (test.script.find("_tests") == std::string::npos) return std::nullopt;
  auto selected = by_doctest(selector, rest);
  if (!selected) selected = by_catch2(selector, rest);
  return selected && test.name.find(selected->name) != std::string::npos ? selected : std::nullopt;
}

bool has_own_patterns(const Test& test) {
  const auto is_own = [](const std::string& skip) { return skip != stock_skip_pattern; };
  return std::ranges::any_of(test.list("SKIP_REGULAR_EXPRESSION"), is_own) || test.value("PASS_REGULAR_EXPRESSION") ||
         test.value("FAIL_REGULAR_EXPRESSION") || test.value("TIMEOUT_AFTER_MATCH");
}

}  // namespace

std::optional<Discovery> recognise_discovery(const Test& test) {
  const Arguments command = test.command;
  std::optional<Discovery> best;
  // An emulator or a launcher comes first, and the program's path is always absolute.
  for (std::size_t program = 0; program + 1 < command.size(); ++program) {
    if (!command[program].starts_with('/')) continue;
    const Arguments rest = command.subspan(program + 2);
    auto selected = by_any_framework(test, command[program + 1], rest);
    // A launcher's argument may be a part of the test's name by chance, as in `/bin/timeout 5`.
    if (!selected || (best && selected->name.size() < best->name.size())) continue;
    best = Discovery{command[program], program, std::move(selected->name), Words(rest.begin(), rest.end()),
                     program > 0 || selected->has_own_flags || has_own_patterns(test)};
  }
  return best;
}

}  // namespace cordon::ctest
