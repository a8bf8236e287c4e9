#include "frameworks/boost_test/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cordon::boost_test {
namespace {

enum class Role : std::uint8_t {
  filter,
  log_level,
  must_be_off,
  must_be_on,
  reports,   // conflicts with cordon's flags
  replaces,  // runs no test
};

struct Flag {
  std::string_view name;
  char letter;
  std::string_view variable;
  Role role;
  std::string_view advice;
};

constexpr std::string_view use_reports = "use --junit or --json";
constexpr std::string_view start_it = "start the program yourself";

constexpr std::array<Flag, 19> known_flags{{
    {"run_test", 't', "BOOST_TEST_RUN_FILTERS", Role::filter},
    {"log_level", 'l', "BOOST_TEST_LOG_LEVEL", Role::log_level},
    {"catch_system_errors", 's', "BOOST_TEST_CATCH_SYSTEM_ERRORS", Role::must_be_off, "cordon reports faults itself"},
    {"auto_start_dbg", 'd', "BOOST_TEST_AUTO_START_DBG", Role::must_be_off, "run the program itself for that"},
    {"wait_for_debugger", 'w', "BOOST_TEST_WAIT_FOR_DEBUGGER", Role::must_be_off, "run the program itself for that"},
    {"result_code", 'c', "BOOST_TEST_RESULT_CODE", Role::must_be_on, "the exit status is part of the verdict"},
    {"log_format", 'f', "BOOST_TEST_LOG_FORMAT", Role::reports, use_reports},
    {"log_sink", 'k', "BOOST_TEST_LOG_SINK", Role::reports, use_reports},
    {"logger", 0, "BOOST_TEST_LOGGER", Role::reports, use_reports},
    {"output_format", 'o', "BOOST_TEST_OUTPUT_FORMAT", Role::reports, use_reports},
    {"report_format", 'm', "BOOST_TEST_REPORT_FORMAT", Role::reports, use_reports},
    {"report_level", 'r', "BOOST_TEST_REPORT_LEVEL", Role::reports, use_reports},
    {"report_sink", 'e', "BOOST_TEST_REPORT_SINK", Role::reports, use_reports},
    {"random", 0, "BOOST_TEST_RANDOM", Role::reports, "use --shuffle"},
    {"list_content", 0, "BOOST_TEST_LIST_CONTENT", Role::replaces, "use `cordon list`"},
    {"list_labels", 0, "BOOST_TEST_LIST_LABELS", Role::replaces, "use `cordon list`"},
    {"help", 0, "", Role::replaces, start_it},
    {"usage", '?', "", Role::replaces, start_it},
    {"version", 0, "", Role::replaces, start_it},
}};

// With those above, these decide whether a shortened name is ambiguous.
constexpr std::array<std::string_view, 9> other_flags{
    "break_exec_path",        "build_info",   "color_output",  "detect_fp_exceptions", "detect_memory_leaks",
    "report_memory_leaks_to", "save_pattern", "show_progress", "use_alt_stack",
};

// Boost accepts any unambiguous prefix of a long flag.
const Flag* flag_named(std::string_view name) {
  const auto fits = [&](const Flag& flag) { return flag.name.starts_with(name); };
  const auto fits_other = [&](std::string_view other) { return other.starts_with(name); };
  if (std::ranges::count_if(known_flags, fits) != 1) return nullptr;
  if (std::ranges::any_of(other_flags, fits_other)) return nullptr;
  return std::ranges::find_if(known_flags, fits);
}

struct Given {
  const Flag* flag = nullptr;
  std::string value;
  bool takes_next = false;
};

Given read_flag(std::string_view word, std::string_view next) {
  if (word.size() == 2 && word[0] == '-') {
    const auto* const flag = std::ranges::find(known_flags, word[1], &Flag::letter);
    if (flag == known_flags.end()) return {};
    const bool has_value = !next.empty() && !next.starts_with('-');
    return {flag, std::string(has_value ? next : ""), has_value};
  }
  if (!word.starts_with("--")) return {};
  const std::size_t equals = word.find('=');
  const std::string_view name = word.substr(0, equals).substr(2);
  if (name.starts_with("no_")) return {flag_named(name.substr(3)), "no"};
  if (equals == std::string_view::npos) return {flag_named(name)};
  const bool takes_next = equals + 1 == word.size();
  return {flag_named(name), std::string(takes_next ? next : word.substr(equals + 1)), takes_next};
}

bool is_off(std::string_view value) { return value.find_first_of("nNfF0") == 0; }

// False when it conflicts with cordon's own flags.
bool take(const Flag& flag, const std::string& value, Arguments& sorted) {
  constexpr std::array<std::string_view, 11> levels{"all",          "success",     "test_suite", "unit_scope",
                                                    "message",      "warning",     "error",      "cpp_exception",
                                                    "system_error", "fatal_error", "nothing"};
  switch (flag.role) {
    case Role::filter: sorted.filters.push_back(value); return !value.empty();
    case Role::log_level: sorted.log_level = value; return std::count(levels.begin(), levels.end(), value) != 0;
    case Role::must_be_off: return is_off(value);
    case Role::must_be_on: return !is_off(value);
    case Role::reports:
    case Role::replaces: break;
  }
  return false;
}

std::string conflict_text(std::string_view setting, const Flag& flag) {
  return fmt::format("{} cannot be honoured; {}", setting, flag.advice.empty() ? "check its value" : flag.advice);
}

}  // namespace

Arguments sort_arguments(const Program& program, const Environment& environment) {
  Arguments sorted;
  std::vector<const Flag*> given_flags;
  auto word = program.arguments.begin();
  for (; word != program.arguments.end() && *word != "--"; ++word) {
    const Given given = read_flag(*word, word + 1 == program.arguments.end() ? "" : word[1]);
    if (given.flag == nullptr) {
      sorted.others.push_back(*word);
      continue;
    }
    given_flags.push_back(given.flag);
    if (!take(*given.flag, given.value, sorted)) sorted.conflict = conflict_text(*word, *given.flag);
    if (given.takes_next && word + 1 != program.arguments.end()) ++word;
  }
  sorted.others.insert(sorted.others.end(), word, program.arguments.end());

  for (const Flag& flag : known_flags) {
    const auto value = environment.get(flag.variable);
    if (!value) continue;
    sorted.environment.emplace_back(flag.variable);
    if (std::count(given_flags.begin(), given_flags.end(), &flag) != 0) continue;
    const bool is_empty_filter = flag.role == Role::filter && value->empty();
    if (!is_empty_filter && !take(flag, *value, sorted) && changes_variable(program, flag.variable)) {
      sorted.conflict = conflict_text(flag.variable, flag);
    }
  }
  return sorted;
}

std::vector<std::string> as_variables(const std::vector<std::string>& flags) {
  std::vector<std::string> variables;
  for (const std::string& word : flags) {
    const Given given = read_flag(word, "");
    const std::string start = std::string(given.flag->variable) + "=";
    if (!variables.empty() && variables.back().starts_with(start)) {
      variables.back() += ":" + given.value;
    } else {
      variables.push_back(start + given.value);
    }
  }
  return variables;
}

std::vector<std::string> untouched_environment(const Program& program) {
  std::vector<std::string> changes;
  for (const Flag& flag : known_flags) {
    const bool falsifies = flag.role == Role::must_be_on || flag.role == Role::replaces;
    if (falsifies && !flag.variable.empty() && !changes_variable(program, flag.variable))
      changes.emplace_back(flag.variable);
  }
  // Boost would turn a crash into an exit status.
  if (!changes_variable(program, "BOOST_TEST_CATCH_SYSTEM_ERRORS"))
    changes.emplace_back("BOOST_TEST_CATCH_SYSTEM_ERRORS=no");
  return changes;
}

}  // namespace cordon::boost_test
