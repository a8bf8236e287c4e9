#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <random>

#include "cli/defaults.hpp"
#include "suite/programs.hpp"
#include "suite/quantities.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

constexpr const char* ctest_group = "As for ctest";
constexpr std::size_t most_jobs = 4096;
constexpr std::uint32_t most_attempts = 1'000'000;
constexpr std::uint64_t largest_output_limit = std::uint64_t{32} << 20;

// An option whose text `take` makes sense of. The last one given counts.
CLI::Option* add_text(CLI::App& verb, const std::string& names, const std::string& type, const std::string& help,
                      const std::function<void(const std::string&)>& take) {
  const auto named_take = [=](const std::string& text) {
    try {
      take(text);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", names, error.what()));
    }
  };
  return verb.add_option_function<std::string>(names, named_take, help)->type_name(type)->take_last();
}

template <typename Target, typename Value>
CLI::Option* add_choice(CLI::App& verb, const std::string& name, const std::string& help, Target& target,
                        const std::vector<std::pair<std::string, Value>>& choices) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  return add_text(verb, name, words, help, [=, &target](const std::string& text) {
    const auto found = std::find_if(choices.begin(), choices.end(), [&](const auto& one) { return one.first == text; });
    if (found == choices.end()) throw UsageError(fmt::format("'{}' is not one of {}", text, words));
    target = found->second;
  });
}

template <typename Number>
Number number_in(std::string_view text, Number least, Number most) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return number;
}

double factor_from(std::string_view text) {
  double factor = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), factor);
  if (error != std::errc() || end != text.end() || !(factor >= 0.001 && factor <= 1000)) {
    throw UsageError(fmt::format("'{}' is not a number from 0.001 to 1000", text));
  }
  return factor;
}

// GoogleTest takes no larger seed.
std::uint32_t seed_from(const std::string& text) {
  constexpr std::uint32_t largest = 99'999;
  if (text == "random") return std::random_device()() % largest + 1;
  const auto number = number_in<std::uint64_t>(text, 0, UINT64_MAX);
  return number % largest == 0 ? largest : static_cast<std::uint32_t>(number % largest);
}

CLI::Option* add_string(CLI::App& verb, const std::string& names, const std::string& type, const std::string& help,
                        auto& target) {
  return add_text(verb, names, type, help, [&target](const std::string& text) { target = text; });
}

void add_selection(CLI::App& verb, Arguments& into) {
  verb.add_option("PATH", into.paths, "Test programs, CTest build folders, cordon.toml files")->type_name("");
  add_text(verb, "-k,--filter", "EXPR", "Only cases that match: names, globs, tag:, suite:, and, or, not",
           [&](const std::string& text) {
             into.run.filter = Filter(text);
             into.has_filter = true;
           })
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_text(verb, "-j,--jobs,--parallel", "N", "Job slots (default: the usable CPUs; 1 in a CTest tree)",
           [&](const std::string& text) { into.jobs = number_in<std::size_t>(text, 1, most_jobs); });
  add_text(verb, "--timeout", "TIME", "For each case, such as 90s; 0 for none (default: 5m)",
           [&](const std::string& text) { into.policy.timeout = parse_duration(text); });
  add_string(verb, "--framework", "NAME", "gtest, catch2, doctest, boost, tap, cmocka, unity or plain", into.framework);
  add_string(verb, "--cwd", "DIR|private", "Where cases run; private is an empty folder for each", into.directory);
  add_text(verb, "--wrapper", "COMMAND", "Run each program under this, such as valgrind",
           [&](const std::string& text) { into.wrapper = split_words(text); });
  add_string(verb, "--profile", "NAME", "A profile of cordon.toml", into.profile);
  verb.add_flag("--build", into.builds, "Build first: cmake --build, or the configured command");
  verb.add_flag("-v,--verbose", into.reports.verbose, "Show every case, every frame, and how each process started");
  verb.footer("Words after -- go to each program.");
}

void add_ctest_selection(CLI::App& verb, Arguments& into) {
  const auto add_each = [&](const std::string& names, const std::string& type, const std::string& help, auto& list) {
    verb.add_option(names, list, help)->type_name(type)->allow_extra_args(false)->group(ctest_group);
  };
  CtestOptions& ctest = into.ctest;
  add_string(verb, "-C,--build-config", "CONFIG", "Of a multi-config tree", ctest.configuration)->group(ctest_group);
  add_string(verb, "-R,--tests-regex", "REGEX", "Entries whose names match", ctest.include)->group(ctest_group);
  add_string(verb, "-E,--exclude-regex", "REGEX", "Not those whose names match", ctest.exclude)->group(ctest_group);
  add_each("-L,--label-regex", "REGEX", "Entries with such a label", ctest.labels);
  add_each("--label-exclude", "REGEX", "Not those with such a label; also -LE", ctest.excluded_labels);
  verb.add_flag("--rerun-failed", ctest.rerun_failed, "Entries that failed last time")->group(ctest_group);
  add_string(verb, "--test-dir", "DIR", "The same as a PATH", into.test_directory)->group(ctest_group);
  add_string(verb, "--preset", "NAME", "A test preset", into.preset)->group(ctest_group);
  add_choice<std::optional<bool>, bool>(verb, "--no-tests", "What selecting no case means", into.may_be_empty,
                                        {{"error", false}, {"ignore", true}})
      ->group(ctest_group);
}

void add_ctest_running(CLI::App& verb, Arguments& into) {
  const auto add_switch = [&](const std::string& names, const std::string& help, const std::function<void()>& set) {
    verb.add_flag_callback(names, set, help)->group(ctest_group);
  };
  add_switch("-N,--show-only", "The same as cordon list", [&] { into.verb = Arguments::Verb::list; });
  add_switch("-V,--extra-verbose", "The same as --live", [&] { into.run.live = true; });
  add_switch("--output-on-failure", "Always so", [] {});
  add_string(verb, "--output-junit", "FILE", "As --junit, but relative to the tree", into.junit_in_tree)
      ->group(ctest_group);
  add_string(verb, "--resource-spec-file", "FILE", "For RESOURCE_GROUPS", into.run.resource_spec)->group(ctest_group);
}

void add_launching(CLI::App& verb, Arguments& into) {
  add_choice<std::optional<Isolation>, Isolation>(
      verb, "--isolate", "What one process runs (default: case)", into.policy.isolation,
      {{"case", Isolation::per_case}, {"batch", Isolation::batch}, {"program", Isolation::program}});
  add_choice<Launch, Launch>(verb, "--launch", "auto forks a started program where that is safe", into.run.fastest,
                             {{"auto", into.run.fastest}, {"exec", {Route::exec, "--launch exec"}}});
  add_choice<Tracing, Tracing>(verb, "--attach", "When to attach for stacks; late suits tests that use a debugger",
                               into.run.tracing, {{"start", Tracing::from_start}, {"late", Tracing::late}});
  verb.add_flag_callback(
      "--share-setup", [&] { into.policy.shares_setup = true; },
      "Run a GoogleTest suite's set-up once a slot, and fork its cases from there");
  verb.add_flag("--serial-cases", into.serial_cases, "One case of a program at a time");
  add_text(verb, "--shuffle", "[=SEED]", "Run in a random order",
           [&](const std::string& text) { into.run.shuffle_seed = seed_from(text); });
}

void add_running(CLI::App& verb, Arguments& into) {
  add_text(verb, "--timeout-scale", "FACTOR", "Multiplies every timeout",
           [&](const std::string& text) { into.run.timeout_scale = factor_from(text); });
  add_text(verb, "--run-timeout", "TIME", "For the whole run; reports are still written",
           [&](const std::string& text) { into.run.run_timeout = parse_duration(text); });
  add_text(verb, "--grace", "TIME", "From SIGTERM to SIGKILL (default: 2s)",
           [&](const std::string& text) { into.policy.grace = parse_duration(text); });
  add_text(verb, "--retries", "N", "Up to N more attempts; a pass on one is flaky",
           [&](const std::string& text) { into.policy.retries = number_in<std::uint32_t>(text, 0, most_attempts); });
  add_text(verb, "--repeat", "N", "N attempts, reported by the worst; or until-fail:N, until-pass:N, after-timeout:N",
           [&](const std::string& text) { parse_repeat(text, into.policy); });
  verb.add_flag("--fail-fast,--stop-on-failure", into.run.fail_fast, "Start nothing after a failure");
  verb.add_flag_callback(
      "--no-rerun-alone", [&] { into.run.diagnoses_overlaps = false; },
      "Do not try whether cases that failed beside others pass alone");
  verb.add_flag("--live", into.run.live, "Show output as it comes, prefixed by its case");
  add_text(verb, "--output-limit", "SIZE", "Kept of each stream of a case, head and tail (default: 256K)",
           [&](const std::string& text) {
             into.run.output_limit = parse_size(text);
             if (into.run.output_limit > largest_output_limit) throw UsageError("the most is 32M");
           });
  add_string(verb, "--artifacts", "DIR", "Keep failed cases' whole output and TMPDIR here", into.run.artifacts);
  add_string(verb, "--variant", "NAME", "Label the run's platform or build type in every report", into.run.variant);
}

void add_reports(CLI::App& verb, ReportOptions& into) {
  const auto add_report = [&](const std::string& name, const std::string& help, std::string& path) {
    add_text(verb, name, "FILE", help + "; - is standard output", [&path](const std::string& text) {
      if (text.empty()) throw UsageError("the file's name is empty");
      path = text;
    });
  };
  add_report("--json", "Write a JSON report", into.json);
  add_report("--junit", "Write a JUnit report", into.junit);
  add_report("--events", "Stream events as JSON Lines", into.events);
}

// Spellings that CLI11 cannot parse.
std::string respelled(const std::string& word) {
  if (word == "-LE") return "--label-exclude";
  if (word == "-VV") return "-V";
  return word == "--shuffle" || word == "--schedule-random" ? "--shuffle=random" : word;
}

}  // namespace

void parse_repeat(std::string_view text, PolicyChange& into) {
  const std::size_t colon = text.find(':');
  const std::string_view mode = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const auto count = number_in<std::uint32_t>(mode.empty() ? text : text.substr(colon + 1), 1, most_attempts);
  if (mode.empty() || mode == "until-fail") {
    into.repeat = count;
    into.repeats_until_failure = !mode.empty();
  } else if (mode == "until-pass" || mode == "after-timeout") {
    into.retries = count - 1;
    into.retries_only_timeouts = mode == "after-timeout";
  } else {
    throw UsageError(fmt::format("'{}' is not one of until-fail, until-pass and after-timeout", mode));
  }
}

std::variant<Arguments, int> parse_arguments(std::span<const std::string> words) {
  Arguments arguments;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end()) arguments.program_arguments.assign(dashes + 1, words.end());

  CLI::App app("Runs tests so that none can take another down, and explains every crash and hang.", "cordon");
  app.set_version_flag("--version", "cordon " CORDON_VERSION);
  app.require_subcommand(0, 1);
  CLI::App& run = *app.add_subcommand("run", "Run tests");
  add_selection(run, arguments);
  add_launching(run, arguments);
  add_running(run, arguments);
  add_reports(run, arguments.reports);
  add_ctest_selection(run, arguments);
  add_ctest_running(run, arguments);
  CLI::App& list = *app.add_subcommand("list", "List the cases that would run");
  add_selection(list, arguments);
  add_ctest_selection(list, arguments);

  std::vector<std::string> reversed;
  std::transform(std::make_reverse_iterator(dashes), words.rend(), std::back_inserter(reversed), respelled);
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see cordon{} --help", error.what(), run ? " run" : list ? " list" : ""));
  }
  if (!run && !list) throw UsageError("say what to do, as in `cordon run PROGRAM`; see cordon --help");
  if (list) arguments.verb = Arguments::Verb::list;
  fill_in_defaults(arguments);
  return arguments;
}

}  // namespace cordon
