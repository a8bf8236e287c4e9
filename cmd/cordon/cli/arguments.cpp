#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "suite/quantities.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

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
void add_choice(CLI::App& verb, const std::string& name, const std::string& help, Target& target,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  add_text(verb, name, words, help, [=, &target](const std::string& text) {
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

void add_selection(CLI::App& verb, Arguments& into) {
  verb.add_option("PATH", into.paths, "Test programs")->type_name("");
  add_text(verb, "-k,--filter", "EXPR", "Only cases that match: names, globs, tag:, suite:, and, or, not",
           [&](const std::string& text) { into.run.filter = Filter(text); })
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_text(verb, "-j,--jobs", "N", "Job slots (default: the usable CPUs)",
           [&](const std::string& text) { into.jobs = number_in<std::size_t>(text, 1, most_jobs); });
  add_text(verb, "--timeout", "TIME", "For each case, such as 90s; 0 for none (default: 5m)",
           [&](const std::string& text) { into.timeout = parse_duration(text); });
  add_text(verb, "--framework", "NAME", "Instead of recognising it: gtest or plain",
           [&](const std::string& text) { into.framework = text; });
  add_text(verb, "--cwd", "DIR|private", "Where cases run; private is an empty folder for each",
           [&](const std::string& text) { into.directory = text; });
  verb.add_flag("-v,--verbose", into.reports.verbose, "Show every case, every frame, and how each process started");
  verb.footer("Words after -- go to each program.");
}

void add_running(CLI::App& verb, Arguments& into) {
  add_choice<std::optional<Isolation>, Isolation>(verb, "--isolate", "What one process runs (default: case)",
                                                  into.isolation,
                                                  {{"case", Isolation::per_case}, {"program", Isolation::program}});
  add_choice<Launch, Launch>(verb, "--launch", "auto forks a started program where that is safe", into.run.fastest,
                             {{"auto", into.run.fastest}, {"exec", {Route::exec, "--launch exec"}}});
  add_choice<Tracing, Tracing>(verb, "--attach", "When to attach for stacks; late suits tests that use a debugger",
                               into.run.tracing, {{"start", Tracing::from_start}, {"late", Tracing::late}});
  add_text(verb, "--grace", "TIME", "From SIGTERM to SIGKILL (default: 2s)",
           [&](const std::string& text) { into.grace = parse_duration(text); });
  add_text(verb, "--retries", "N", "Up to N more attempts; a pass on one is flaky",
           [&](const std::string& text) { into.retries = number_in<std::uint32_t>(text, 0, most_attempts); });
  add_text(verb, "--repeat", "N", "N attempts, reported by the worst",
           [&](const std::string& text) { into.repeat = number_in<std::uint32_t>(text, 1, most_attempts); });
  verb.add_flag("--fail-fast", into.run.fail_fast, "Start nothing after a failure");
  verb.add_flag("--live", into.run.live, "Show output as it comes, prefixed by its case");
  add_text(verb, "--output-limit", "SIZE", "Kept of each stream of a case, head and tail (default: 256K)",
           [&](const std::string& text) {
             into.run.output_limit = parse_size(text);
             if (into.run.output_limit > largest_output_limit) throw UsageError("the most is 32M");
           });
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

}  // namespace

std::variant<Arguments, int> parse_arguments(std::span<const std::string> words) {
  Arguments arguments;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end()) arguments.program_arguments.assign(dashes + 1, words.end());

  CLI::App app("Runs tests so that none can take another down, and explains every crash and hang.", "cordon");
  app.set_version_flag("--version", "cordon " CORDON_VERSION);
  app.require_subcommand(0, 1);
  CLI::App& run = *app.add_subcommand("run", "Run tests");
  add_selection(run, arguments);
  add_running(run, arguments);
  add_reports(run, arguments.reports);
  CLI::App& list = *app.add_subcommand("list", "List the cases that would run");
  add_selection(list, arguments);

  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see cordon{} --help", error.what(), run ? " run" : list ? " list" : ""));
  }
  if (!run && !list) throw UsageError("say what to do, as in `cordon run PROGRAM`; see cordon --help");
  arguments.verb = list ? Arguments::Verb::list : Arguments::Verb::run;
  return arguments;
}

}  // namespace cordon
