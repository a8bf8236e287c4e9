#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "cli/ctest_flags.hpp"
#include "cli/meson_flags.hpp"
#include "cli/shared_options.hpp"
#include "isolation/processors.hpp"
#include "protocol/frameworks.hpp"
#include "sources/case_options.hpp"
#include "sources/gtest_flags.hpp"
#include "sources/loader.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

constexpr std::uint32_t most_shards = 100'000;
constexpr std::uint64_t largest_output_limit = std::uint64_t{32} << 20;

using Group = CaseOption::Group;

void add_case_options(Syntax& verb, Group group, Arguments& into) {
  for (const CaseOption& row : case_options()) {
    if (row.group != group) continue;
    Syntax::Option& option = verb.text(row.flag, row.type, row.help,
                                       [&](const std::string& text) { row.parser.from_flag(text, into.policy); });
    if (option.type.empty()) option.count = Syntax::Option::Count::flag;
    if (row.parser.may_repeat) option.count = Syntax::Option::Count::each;
    if (row.parser.bare_value != nullptr) option.bare_value = row.parser.bare_value;
  }
}

double factor_from(std::string_view text) {
  const auto factor = number_from<double>(text);
  if (factor && *factor >= 0.001 && *factor <= 1000) return *factor;
  throw UsageError(fmt::format("'{}' is not a number from 0.001 to 1000", text));
}

std::string framework_choices() {
  std::string names;
  for (const FrameworkTraits& framework : all_frameworks) {
    if (!framework.needs_config) names.append(names.empty() ? "" : "|").append(framework.name);
  }
  return names;
}

void add_selection(Syntax& verb, Arguments& into) {
  verb.each("PATH", "", "Test programs, build folders of CTest, Meson or Automake, cordon.toml files", into.paths);
  verb.text("-k,--filter", "EXPR", "Only cases that match: names, globs, tag:, suite:, status:, and, or, not",
            [&](const std::string& text) {
              into.run.filter = Filter(text);
              into.has_filter = true;
            })
      .count = Syntax::Option::Count::at_most_once;
  Syntax::Option& jobs = verb.text("-j,--jobs,--parallel", "N",
                                   "Job slots; alone or 0, the usable CPUs (the default; 1 for CTest and Automake)",
                                   [&](const std::string& text) {
                                     const std::size_t number = text.empty() ? 0 : number_in(text, 0, most_jobs);
                                     into.jobs = number == 0 ? usable_processors() : number;
                                   });
  jobs.bare_value = "0";
  jobs.takes_next = [](std::string_view word) { return word.find_first_not_of("0123456789") == std::string::npos; };
  add_case_options(verb, Group::selection, into);
  verb.string("--framework", framework_choices(), "Use this framework instead of detecting it", into.framework);
  verb.string("--cwd", "DIR|private", "Where cases run; private is an empty folder for each", into.directory);
  verb.text("--wrapper", "COMMAND", "Run each program under this, such as valgrind",
            [&](const std::string& text) { into.wrapper = split_words(text); });
  verb.string("--profile", "NAME", "A profile of cordon.toml", into.sources.profile);
  verb.flag("--build", "Build first: the build folder, or by the configured command", into.sources.builds);
  verb.flag("-v,--verbose", "Show every case, every frame, and how each process started", into.reports.verbose);
  verb.after_dashes(into.program_arguments);
  verb.footer("Words after -- go to each program.");
}

void add_sharding(Syntax& verb, Arguments& into) {
  verb.text("--shard", "I/N", "Only part I of N, counting from 1", [&](const std::string& text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string::npos) throw UsageError(fmt::format("'{}' is not of the form 1/4", text));
    into.shard.count = static_cast<std::uint32_t>(number_in(text.substr(slash + 1), 1, most_shards));
    into.shard.index = static_cast<std::uint32_t>(number_in(text.substr(0, slash), 1, into.shard.count));
  });
  verb.string("--timings", "FILE", "A JSON report, the same for every shard, by which to balance them", into.timings);
}

void add_history(Syntax& verb, Arguments& into) {
  verb.flag("--failed", "Only cases that did not pass last time", into.only_failed);
  verb.flag("--changed", "Only cases whose inputs have changed since they last passed with this flag",
            into.only_changed);
  verb.string("--variant", "NAME", "The run's platform or build type, with a history of its own", into.run.variant);
  verb.string("--state-dir", "DIR", "The history (default: .cordon in the build folder, beside cordon.toml, or here)",
              into.state_folder);
  verb.action("--no-history", "Neither read nor write the history", [&] { into.uses_history = false; });
}

void add_launching(Syntax& verb, Arguments& into) {
  add_case_options(verb, Group::isolation, into);
  verb.choice<Launch>("--launch", "auto forks a started program where that is safe", into.run.fastest,
                      {{"auto", into.run.fastest}, {"exec", {Route::exec, "--launch exec"}}});
  add_case_options(verb, Group::launching, into);
  verb.flag("--serial-cases", "One case of a program at a time", into.serial_cases);
  verb.text("--shuffle", "[=SEED]", "Run in a random order",
            [&](const std::string& text) { into.run.shuffle_seed = seed_from(text); })
      .bare_value = "random";
  verb.alias("--schedule-random", "--shuffle");
}

void add_timeouts(Syntax& verb, Arguments& into) {
  verb.text("--timeout-scale", "FACTOR", "Multiplies every timeout",
            [&](const std::string& text) { into.run.timeout_scale = factor_from(text); });
  verb.text("--run-timeout", "TIME", "For the whole run; reports are still written",
            [&](const std::string& text) { into.run.run_timeout = parse_duration(text); });
  add_case_options(verb, Group::timeouts, into);
}

void add_running(Syntax& verb, Arguments& into) {
  add_case_options(verb, Group::running, into);
  verb.flag("--fail-fast,--stop-on-failure", "Start nothing after a failure", into.run.fail_fast);
  verb.action("--no-rerun-alone", "No second opinion: do not run a failed case again, bare or alone",
              [&] { into.run.gets_second_opinions = false; });
  verb.flag("--live", "Show output as it comes, prefixed by its case", into.run.live);
  verb.text("--output-limit", "SIZE", "How much of each output stream to keep, from its start and end (default: 256K)",
            [&](const std::string& text) {
              into.run.output_limit = parse_size(text);
              if (into.run.output_limit > largest_output_limit) throw UsageError("the most is 32M");
            });
  verb.string("--artifacts", "DIR", "Keep failed cases' whole output, TMPDIR and sandboxed writes here",
              into.run.artifacts);
  verb.string("--cores", "DIR", "Keep a core of the first crash or hang of each bucket here", into.run.cores);
}

void add_sandbox_and_limits(Syntax& verb, Arguments& into) {
  verb.group("Sandbox and limits");
  add_case_options(verb, Group::sandbox, into);
  verb.text("--total-memory", "SIZE",
            "Run cases together only while their recorded memory peaks fit in this (default: free memory)",
            [&](const std::string& text) { into.run.total_memory = parse_memory(text); });
  verb.flag("--clean-env", "A fixed environment, locale, time zone and umask", into.cleans_environment);
  verb.text("--keep-env", "NAME", "A variable that --clean-env lets through",
            [&](const std::string& text) { into.kept_variables.push_back(inherited_variable(text)); })
      .count = Syntax::Option::Count::each;
}

// A command that runs one case again repeats these. It leaves out what selects cases, repeats them or writes files.
void record_rerun_options(Syntax& verb, RunWords& into) {
  for (const CaseOption& row : case_options()) {
    if (row.group != Group::running && !std::string_view(row.flag).empty()) verb.record(row.flag, into.options);
  }
  for (const char* const name :
       {"--framework", "--cwd", "--wrapper", "--profile", "--variant", "--state-dir", "--no-history", "--launch",
        "--timeout-scale", "--no-values", "--clean-env", "--keep-env", "--preset", "--presets-file",
        "--resource-spec-file", "--setup", "--timeout-multiplier", "--test-args"}) {
    verb.record(name, into.options);
  }
}

void complete_rerun_words(const Arguments& arguments, RunWords& into) {
  into.paths = arguments.paths;
  const std::string& configuration = arguments.sources.ctest.configuration;
  if (!configuration.empty()) into.options.insert(into.options.end(), {"-C", configuration});
  const auto dashes = std::ranges::find(arguments.words, "--");
  if (dashes != arguments.words.end()) into.program_arguments.assign(dashes + 1, arguments.words.end());
}

void add_report(Syntax& verb, const ReportFormat& format, std::string_view help, ReportOptions& into) {
  verb.text(std::string(format.option), "FILE", fmt::format("{}; - is standard output", help),
            [&](const std::string& text) {
              if (text.empty()) throw UsageError("the file's name is empty");
              if (text.starts_with("--")) throw UsageError(fmt::format("it needs a file's name before {}", text));
              into.files[&format] = text;
            });
}

// After `--variant $UNSET`, the first program is the option's value, and would not run.
void refuse_program_as_value(const Arguments& arguments) {
  static constexpr std::array take_any_word{"--variant", "--state-dir", "--keep-env", "--cores"};
  const std::span words(arguments.words.begin(), std::ranges::find(arguments.words, "--"));
  for (std::size_t place = 0; place + 2 < words.size(); ++place) {
    const std::string& value = words[place + 1];
    if (std::ranges::count(take_any_word, words[place]) == 0 || !why_not_runnable(value).empty()) continue;
    if (std::ranges::count(arguments.paths, value) > 0 || std::ranges::count(arguments.paths, words[place + 2]) == 0)
      continue;
    if (!why_not_runnable(words[place + 2]).empty()) continue;
    throw UsageError(
        fmt::format("{0} takes the program {1} for its value; give it one, or write {0}={1} if that is meant",
                    words[place], value));
  }
}

void note_misplaced_options(Arguments& arguments) {
  static constexpr std::array own{"--json",      "--junit", "--output-junit", "--html",
                                  "--fail-fast", "--shard", "--sandbox"};
  for (const std::string& word : arguments.program_arguments) {
    if (std::ranges::count(own, word.substr(0, word.find('='))) == 0) continue;
    arguments.run.notices.push_back(
        fmt::format("{} comes after --, so it goes to the programs and not to cordon", word));
  }
}

}  // namespace

void add_reports(Syntax& verb, ReportOptions& into) {
  for (const ReportFormat* format : report_formats) add_report(verb, *format, format->help, into);
  verb.flag("--junit-extended", "Add each case's file, line and properties to the JUnit report", into.extends_junit);
}

void add_console_options(Syntax& verb, ReportOptions& into) {
  verb.flag("-Q,--quiet", "Show only what went wrong, and the summary", into.quiet);
  verb.text("--slowest", "N", "Name the N slowest cases at the end",
            [&](const std::string& text) { into.slowest = number_in(text, 0, UINT32_MAX); });
}

void add_program_options(Syntax& verb, Arguments& into) {
  add_selection(verb, into);
  add_launching(verb, into);
  add_timeouts(verb, into);
  add_running(verb, into);
  add_reports(verb, into.reports);
  add_sandbox_and_limits(verb, into);
}

std::optional<Arguments> parse_arguments(const Invocation& invocation, Arguments::Verb verb) {
  const bool runs = verb == Arguments::Verb::run;
  const bool lists = verb == Arguments::Verb::list;
  const bool examines = verb == Arguments::Verb::doctor;
  Arguments arguments{
      .verb = verb, .words = {invocation.words.begin(), invocation.words.end()}, .uses_history = !examines};
  Syntax syntax;
  add_selection(syntax, arguments);
  if (!examines) {
    add_sharding(syntax, arguments);
    add_history(syntax, arguments);
  }
  if (!lists) {
    add_launching(syntax, arguments);
    add_timeouts(syntax, arguments);
  }
  if (runs) {
    add_running(syntax, arguments);
    add_console_options(syntax, arguments.reports);
    add_reports(syntax, arguments.reports);
  }
  if (lists) add_report(syntax, json_format, "Write the cases in the shape of the JSON report", arguments.reports);
  add_sandbox_and_limits(syntax, arguments);
  if (!lists) add_launchers(syntax, arguments.run.nodes, arguments.node_timeout);
  add_ctest_selection(syntax, arguments);
  if (runs) add_ctest_running(syntax, arguments);
  refuse_other_ctest_flags(syntax);
  add_meson_flags(syntax, arguments);
  record_rerun_options(syntax, arguments.reports.commands.run);
  if (examines) {
    syntax.footer(
        "With tests, it runs each case with cordon's aids (forking, tracing and a preloaded library) and without them, "
        "and lists the differences. Given only another machine, it runs the conformance suite there. With no "
        "arguments, it says what this machine allows.");
  }

  if (!syntax.parse(invocation)) return std::nullopt;
  if (!arguments.uses_history && (arguments.only_failed || arguments.run.filter.needs_past())) {
    throw UsageError("--failed and status: need the history, which --no-history leaves out");
  }
  if (!arguments.uses_history && arguments.only_changed)
    throw UsageError("--changed needs the history, which --no-history leaves out");
  if (!arguments.timings.empty() && arguments.shard.index == 0) throw UsageError("--timings needs --shard");
  if (!arguments.presets_file.empty() && arguments.preset.empty()) throw UsageError("--presets-file needs --preset");
  if (std::ranges::count(arguments.paths, "") > 0) throw UsageError("a path is empty; is a variable not set?");
  refuse_program_as_value(arguments);
  take_meson_folder(arguments);
  const bool names_tests = !arguments.paths.empty() || !arguments.preset.empty();
  if (examines && !names_tests && (arguments.words.empty() || !arguments.run.nodes.empty())) return arguments;
  note_misplaced_options(arguments);
  if (!arguments.preset.empty()) take_preset(arguments);
  arguments.gtest_output = take_gtest_flags(arguments.program_arguments, arguments.policy, arguments.run.shuffle_seed);
  if (arguments.paths.empty()) arguments.paths = {default_source_path()};
  apply_ctest_flags(arguments);
  complete_rerun_words(arguments, arguments.reports.commands.run);
  return arguments;
}

Arguments parse_run_words(const std::vector<std::string>& words) {
  std::optional<Arguments> parsed = parse_arguments({"run", "", words}, Arguments::Verb::run);
  if (!parsed) throw UsageError("the run's command line only asks for help");
  return std::move(*parsed);
}

}  // namespace cordon
