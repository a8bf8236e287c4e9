#include "frameworks/gtest/settings.hpp"

#include <fmt/format.h>

#include <array>

#include "isolation/text.hpp"

namespace cordon::gtest {
namespace {

constexpr std::array falsifying_variables{
    "GTEST_FAIL_FAST",          "GTEST_FILTER",         "GTEST_FLAGFILE",
    "GTEST_LIST_TESTS",         "GTEST_OUTPUT",         "GTEST_REPEAT",
    "GTEST_SHARD_INDEX",        "GTEST_SHUFFLE",        "GTEST_SHARD_STATUS_FILE",
    "GTEST_STREAM_RESULT_TO",   "GTEST_TOTAL_SHARDS",   "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
    "TEST_PREMATURE_EXIT_FILE", "TESTBRIDGE_TEST_ONLY", "XML_OUTPUT_FILE",
};

struct RefusedFlag {
  std::string_view name;
  std::string_view advice;
};

constexpr std::array<RefusedFlag, 6> refused_flags{{
    {"fail_fast", "use --fail-fast"},
    {"flagfile", "give its flags directly"},
    {"list_tests", "use `cordon list`"},
    {"shard_index", "use --shard"},
    {"stream_result_to", "use --events"},
    {"total_shards", "use --shard"},
}};

bool is_true(std::string_view value) {
  return !value.starts_with('0') && !value.starts_with('f') && !value.starts_with('F');
}

bool any_matches(std::string_view patterns, std::string_view name) {
  for (;;) {
    const std::size_t colon = patterns.find(':');
    if (glob_matches(glob_of(patterns.substr(0, colon)), name)) return true;
    if (colon == std::string_view::npos) return false;
    patterns.remove_prefix(colon + 1);
  }
}

}  // namespace

Settings settings_of(const Program& program, const Environment& environment) {
  Settings settings;
  settings.filter = environment.get("GTEST_FILTER");
  settings.runs_disabled = environment.get("GTEST_ALSO_RUN_DISABLED_TESTS").value_or("0") != "0";
  settings.fails_without_cases = environment.get("GTEST_FAIL_IF_NO_TEST_SELECTED").value_or("0") != "0";
  for (const std::string_view variable : falsifying_variables) {
    const bool is_programs_own =
        program.keep_arguments && variable != "GTEST_FILTER" && changes_variable(program, variable);
    if (!is_programs_own) settings.environment.emplace_back(variable);
    settings.has_own_report |= is_programs_own && holds(variable, "OUTPUT");
    settings.has_own_shard |= is_programs_own && variable == "GTEST_TOTAL_SHARDS";
    settings.shuffles_by_variable |= is_programs_own && variable == "GTEST_SHUFFLE";
  }

  constexpr std::string_view prefix = "--gtest_";
  for (const std::string_view argument : program.arguments) {
    const std::size_t equals = argument.find('=');
    const std::string_view flag = argument.starts_with(prefix) ? argument.substr(0, equals).substr(prefix.size()) : "";
    const std::string_view value = equals == std::string_view::npos ? "" : argument.substr(equals + 1);
    if (flag == "filter" && equals != std::string_view::npos) {
      settings.filter = value;
      continue;
    }
    settings.other_arguments.emplace_back(argument);
    if (flag == "also_run_disabled_tests") settings.runs_disabled = is_true(value);
    if (flag == "fail_if_no_test_selected") settings.fails_without_cases = is_true(value);
    settings.has_own_shard |= flag == "total_shards";
    settings.has_foreign_arguments |= flag.empty();
    settings.only_lists |= flag == "list_tests";
    settings.has_own_report |= flag == "output";
    settings.has_own_stream |= flag == "stream_result_to";
    for (const RefusedFlag& refused : refused_flags) {
      if (flag == refused.name && !program.keep_arguments) {
        settings.refusal = fmt::format("{} cannot be honoured; {}", argument, refused.advice);
      }
    }
  }
  return settings;
}

Glob glob_of(std::string_view pattern) {
  using enum GlobSymbol::Kind;
  Glob glob;
  for (const char byte : pattern) glob.push_back({byte == '*' ? any_text : byte == '?' ? any_byte : literal, byte});
  return glob;
}

bool filter_selects(std::string_view filter, std::string_view name) {
  const std::size_t dash = filter.find('-');
  if (dash == std::string_view::npos) return any_matches(filter, name);
  return (dash == 0 || any_matches(filter.substr(0, dash), name)) && !any_matches(filter.substr(dash + 1), name);
}

}  // namespace cordon::gtest
