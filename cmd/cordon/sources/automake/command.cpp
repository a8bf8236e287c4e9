#include "sources/automake/command.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/append.hpp"
#include "base/digest.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/text.hpp"
#include "sources/automake/launcher.hpp"
#include "sources/automake/shell_text.hpp"
#include "sources/build_command.hpp"
#include "sources/programs.hpp"

namespace cordon::automake {
namespace {

// In a function, the project's code cannot change "$@". If it exits, no test has run.
constexpr std::string_view preparing_script = R"sh({variables}
trap 'test "$cordon_prepared" || {{ echo "the test environment ended before the test" >&2; exit 99; }}' EXIT
cordon_prepare() {{ {statements}
:; }}
cordon_prepared=; cordon_prepare || exit; cordon_prepared=yes
{command})sh";

// Turns what a driver has written into an exit status.
constexpr std::string_view judging_script = R"sh(cordon_results={results}
({command}
) || {{ echo "its driver ended with status $?" >&2; cordon_broken=yes; }}
cat "$cordon_results.log" && test -f "$cordon_results.trs" && test -z "$cordon_broken" || exit 99
has() {{ grep -Eq "^[[:blank:]]*:$1:[[:blank:]]*($2)" "$cordon_results.trs"; }}
has '(global-)?test-result' ERROR && exit 99
has '(global-)?test-result' 'FAIL|XPASS' && exit 1
has test-result 'PASS|XFAIL' || exit 77)sh";

std::string after_preparing(const Test& test, const CommandPrefix& prefix, const std::string& command) {
  return fmt::format(preparing_script, fmt::arg("variables", test.harness_variables()),
                     fmt::arg("statements", prefix.statements),
                     fmt::arg("command", fmt::format("{} {} {}", prefix.assignments, command, test.redirections)));
}

std::string script_for_driver(const Test& test) {
  const CommandPrefix prefix(test.environment);
  const std::string command = fmt::format(
      R"({} {} --test-name "$f" --log-file "$cordon_results.log" --trs-file "$cordon_results.trs" --color-tests no )"
      R"(--enable-hard-errors {} --expect-failure {} {} -- {} "$@")",
      prefix.words, test.custom_driver, test.has_hard_errors ? "yes" : "no", test.is_expected_to_fail ? "yes" : "no",
      test.driver_flags, test.compiler);
  return fmt::format(judging_script, fmt::arg("results", "$(mktemp -d)/test"),
                     fmt::arg("command", after_preparing(test, prefix, command)));
}

std::string script_for_rule(const Test& test) {
  const std::string command = fmt::format(R"(unset {}; rm -f "$cordon_results.log" "$cordon_results.trs"; make {})",
                                          shell_line(make_options), shell_word(test.log));
  return fmt::format(judging_script, fmt::arg("results", shell_word(test.log.substr(0, test.log.rfind('.')))),
                     fmt::arg("command", command));
}

// What turns this process's environment into `wanted`. A variable that the code sets counts even with the same value.
Words changes_to(const Environment& wanted, const std::string& code) {
  static const std::set<std::string_view> unrelated{"_", "MAKE_TERMERR", "MAKE_TERMOUT", "OLDPWD", "PWD", "SHLVL"};
  const Environment own = Environment::of_this_process();
  std::set<std::string> names;
  for (const Environment* const environment : {&own, &wanted}) {
    for (const std::string& entry : environment->entries()) names.insert(entry.substr(0, entry.find('=')));
  }
  Words changes;
  for (const std::string& name : names) {
    if (unrelated.contains(name) || std::ranges::count(make_options, name) > 0) continue;
    if (wanted.get(name) != own.get(name) || holds(code, " " + name + "=")) changes.push_back(wanted.restorer(name));
  }
  return changes;
}

// Moves the variables of a leading `env` into the environment.
void absorb_env(Words& words, Environment& environment) {
  while (!words.empty() && file_name(words.front()) == "env") {
    const auto command = std::find_if_not(words.begin() + 1, words.end(), is_assignment);
    if (command != words.end() && command->starts_with('-')) return;
    environment.apply(std::span<const std::string>(words.begin() + 1, command));
    words.erase(words.begin(), command);
  }
}

void run_in_shell(const Test& test, Entry& entry) {
  Program& program = entry.program;
  const CommandPrefix prefix(test.environment);
  Words launcher = tokens_of(prefix.words + " " + test.compiler);
  // Without `exec`, a crash would look like an exit status. A function or a trap needs the shell to stay.
  const bool may_exec = !holds(prefix.statements, "trap") && !holds(prefix.words, "|") &&
                        (prefix.words.empty() || launcher.empty() || !holds(prefix.statements, launcher.front()));
  Words shell = test.recipe->words("SHELL");
  const std::string command = fmt::format(R"({}{} {} "$@")", may_exec ? "exec " : "", prefix.words, test.compiler);
  append(shell, {"-c", after_preparing(test, prefix, command), "sh"});

  std::ranges::transform(launcher, launcher.begin(), unquoted);
  Environment unused;
  absorb_env(launcher, unused);
  if (!is_binary(program, test.file) || !passes_arguments(program, launcher))
    return run_as_written(std::move(shell), test.file, program);
  program.path = path_in_folder(program, test.file);
  (launcher.empty() ? entry.prelude : program.wrapper) = std::move(shell);
}

}  // namespace

std::optional<CommandMaker::Expansion> CommandMaker::expand(const Test& test, const Environment& environment) {
  const CommandPrefix prefix(test.environment);
  const std::string launcher = prefix.words + " " + test.compiler;
  if (trimmed(test.environment + launcher).empty()) return Expansion{environment};
  std::string script =
      fmt::format(R"({} {} /usr/bin/env -0 && printf '%s\0' '' {})", prefix.statements, prefix.assignments, launcher);
  static const RE2 differs_by_test(R"re(\$\{?(p|f|b|log|dir|tst)\b|RANDOM|(^|[\s;])(\.|source)\s)re", RE2::Latin1);
  if (RE2::PartialMatch(script, differs_by_test)) {
    // With a seed, every load gives the same entry, as `watch` needs.
    script.insert(0, fmt::format("{}; test -z \"$RANDOM\" || RANDOM={}\n", test.harness_variables(),
                                 digest_of({test.name}) % 32768));
  }
  Words key = environment.entries();
  key.push_back(script);
  const auto [known, is_new] = expansions_.try_emplace(std::move(key));
  if (!is_new) return known->second;

  EffectCheck check{folder_, (*test.recipe)["srcdir"]};
  const bool is_harmless =
      check.only_sets_variables(prefix.statements + prefix.assignments) && check.only_expands(launcher);
  sourced_files.merge(check.sourced_files);
  if (!is_harmless) return std::nullopt;
  Words command = test.recipe->words("SHELL");
  append(command, {"-c", script});
  Words fields;
  try {
    fields = split(output_of(command, folder_, environment, "").out, std::string_view("\0", 1));
  } catch (const UsageError&) {
    return std::nullopt;  // it fails again with the test, whose output then says why
  }
  fields.pop_back();
  const auto gap = std::ranges::find(fields, "");
  if (gap == fields.end()) return std::nullopt;
  Expansion expansion{.launcher = {gap + 1, fields.end()}};
  expansion.environment.apply(std::span<const std::string>(fields.begin(), gap));
  absorb_env(expansion.launcher, expansion.environment);
  return known->second = std::move(expansion);
}

void CommandMaker::fill(const Test& test, Entry& entry) {
  Program& program = entry.program;
  program.directory = folder_;
  entry.written_environment = {test.environment, test.compiler};
  Environment environment = test.recipe->environment;
  environment.apply("srcdir=" + (*test.recipe)["srcdir"]);
  const bool has_stock_driver = test.driver == Test::Driver::exit_status || test.driver == Test::Driver::tap;
  const std::optional<Expansion> expansion =
      has_stock_driver && trimmed(test.redirections).empty() ? expand(test, environment) : std::nullopt;
  program.environment = changes_to(expansion ? expansion->environment : environment, " srcdir= " + test.environment);
  // The driver's shell would read such a script itself.
  if (const std::string start = start_of_file(path_in_folder(program, test.file), 4);
      expansion && expansion->launcher.empty() && why_not_runnable(path_in_folder(program, test.file)).empty() &&
      !start.starts_with("#!") && start != "\177ELF") {
    return run_as_written(test.recipe->words("SHELL"), test.file, program);
  }
  if (expansion) return run_with_launcher(expansion->launcher, test.file, program);
  if (has_stock_driver) return run_in_shell(test, entry);
  Words shell = test.recipe->words("SHELL");
  append(shell, {"-c", test.driver == Test::Driver::custom ? script_for_driver(test) : script_for_rule(test), "sh"});
  run_as_written(std::move(shell), test.file, program);
}

}  // namespace cordon::automake
