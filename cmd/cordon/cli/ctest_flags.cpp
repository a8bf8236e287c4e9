#include "cli/ctest_flags.hpp"

#include "base/append.hpp"
#include "base/quantities.hpp"
#include "isolation/processors.hpp"
#include "sources/case_options.hpp"
#include "sources/ctest/preset.hpp"

namespace cordon {
namespace {

constexpr const char* ctest_group = "As for ctest";

void add_fixture_filters(Syntax& verb, CtestOptions& into) {
  verb.text("--fixture-exclude-any", "REGEX", "Add no setup or cleanup for fixtures that match; also -FA",
            [&](const std::string& text) {
              into.unwanted_setups.push_back(text);
              into.unwanted_cleanups.push_back(text);
            });
  verb.text("--fixture-exclude-setup", "REGEX", "Add no setup for fixtures that match; also -FS",
            [&](const std::string& text) { into.unwanted_setups.push_back(text); });
  verb.text("--fixture-exclude-cleanup", "REGEX", "Add no cleanup for fixtures that match; also -FC",
            [&](const std::string& text) { into.unwanted_cleanups.push_back(text); });
  verb.alias("-FA", "--fixture-exclude-any");
  verb.alias("-FS", "--fixture-exclude-setup");
  verb.alias("-FC", "--fixture-exclude-cleanup");
}

}  // namespace

void add_ctest_selection(Syntax& verb, Arguments& into) {
  verb.group(ctest_group);
  CtestOptions& ctest = into.sources.ctest;
  verb.string("-C,--build-config", "CONFIG", "The configuration of a multi-config tree", ctest.configuration);
  verb.string("-R,--tests-regex", "REGEX", "Entries whose names match", ctest.include);
  verb.string("-E,--exclude-regex", "REGEX", "Leave out entries whose names match", ctest.exclude);
  verb.each("-L,--label-regex", "REGEX", "Entries with such a label", ctest.labels);
  verb.each("--label-exclude", "REGEX", "Leave out entries with such a label; also -LE", ctest.excluded_labels);
  verb.alias("-LE", "--label-exclude");
  verb.string("--tests-from-file", "FILE", "Entries named in this file, relative to the tree", ctest.names_file);
  verb.string("--exclude-from-file", "FILE", "Leave out entries named in this file", ctest.excluded_names_file);
  verb.string("-I,--tests-information", "NUMBERS", "Entries by number: start,end,stride,number...", ctest.numbers);
  Syntax::Option& unite = verb.choice<bool>("-U,--union", "Run the entries of -I as well as those of -R",
                                            ctest.numbers_add, {{"ON", true}, {"OFF", false}});
  unite.bare_value = "ON";
  unite.takes_next = [](std::string_view word) { return word == "ON" || word == "OFF"; };
  add_fixture_filters(verb, ctest);
  verb.flag("--rerun-failed", "Entries that failed last time", ctest.rerun_failed);
  verb.each("--test-dir", "DIR", "The same as a PATH", into.paths);
  verb.alias("--build-dir", "--test-dir");
  verb.string("--preset", "NAME", "A test preset", into.preset);
  verb.string("--presets-file", "FILE", "Read in place of CMakePresets.json", into.presets_file);
  verb.choice<bool>("--no-tests", "What selecting no case means", into.may_be_empty,
                    {{"error", false}, {"ignore", true}});
}

void add_ctest_running(Syntax& verb, Arguments& into) {
  verb.group(ctest_group);
  verb.action("-N,--show-only", "The same as cordon list", [&] { into.verb = Arguments::Verb::list; });
  verb.alias("--show-only=human", "--show-only");
  verb.action("-V,--extra-verbose", "The same as --live", [&] { into.run.live = true; });
  verb.alias("-VV", "-V");
  verb.action("--output-on-failure,--progress", "Accepted and ignored: cordon always does this", [] {});
  for (const char* const name :
       {"--no-label-summary", "--no-subproject-summary", "--no-compress-output", "--force-new-ctest-process"}) {
    verb.alias(name, "--progress");  // nothing to do for these either
  }
  verb.string("--output-junit", "FILE", "As --junit, but relative to the tree", into.junit_in_tree);
  verb.string("--resource-spec-file", "FILE", "For RESOURCE_GROUPS", into.run.resource_spec);
  verb.text("--repeat-until-fail", "N", "The same as --repeat until-fail:N",
            [&](const std::string& text) { parse_repeat("until-fail:" + text, into.policy); });
  verb.text("--schedule-random-seed", "SEED", "For --schedule-random, which is --shuffle",
            [&](const std::string& text) { into.schedule_seed = seed_from(text); });
}

void refuse_other_ctest_flags(Syntax& verb) {
  verb.refuse("-O,--output-log", "pipe the output through tee, or write a report with --json or --junit");
  verb.refuse("--debug", "use --verbose");
  verb.refuse("-F", "`cordon resume` goes on with an interrupted run");
  verb.refuse("--test-output-size-passed,--test-output-size-failed,--test-output-truncation",
              "use --output-limit, which keeps the head and the tail");
  verb.refuse("-W,--max-width", "leave it out, since a failure shows its whole name");
  verb.refuse("--interactive-debug-mode", "leave it out; `cordon debug` runs a case under a debugger");
  verb.refuse("--test-load", "limit the load with -j, or with make's jobserver");
  verb.refuse("--stop-time", "use --run-timeout, which takes a length of time");
  verb.refuse("--test-timeout", "use --timeout");
  verb.refuse("--overwrite", "use --timeout for TimeOut; the other settings are for ctest's dashboards");
  verb.refuse("--show-only=json-v1,--list-presets,--print-labels", "it runs no test, so ask ctest itself");
  verb.refuse(
      "--build-and-test,--build-target,--build-nocmake,--build-run-dir,--build-two-config,--build-exe-dir,"
      "--build-generator,--build-generator-platform,--build-generator-toolset,--build-project,--build-makeprogram,"
      "--build-noclean,--build-config-sample,--build-options,--test-command",
      "configure with cmake, then use --build");
  verb.refuse(
      "-D,--dashboard,-M,--test-model,-T,--test-action,-S,--script,-SP,--script-new-process,-A,--add-notes,--group,"
      "--track,--source-dir,--tomorrow-tag,--extra-submit,--http-header,--http1.0,--submit-index,"
      "--collect-instrumentation",
      "use ctest for dashboards and scripts, --junit for a report, or --wrapper for a memory checker");
}

void take_preset(Arguments& arguments) {
  CtestPreset preset = load_test_preset(arguments.preset, ".", arguments.presets_file);
  CtestOptions& given = arguments.sources.ctest;
  const auto fill = [](auto& value, auto& from_preset) {
    if (value.empty()) value = std::move(from_preset);
  };
  fill(given.configuration, preset.options.configuration);
  fill(given.include, preset.options.include);
  fill(given.exclude, preset.options.exclude);
  fill(given.labels, preset.options.labels);
  fill(given.excluded_labels, preset.options.excluded_labels);
  fill(given.numbers, preset.options.numbers);
  fill(given.unwanted_setups, preset.options.unwanted_setups);
  fill(given.unwanted_cleanups, preset.options.unwanted_cleanups);
  given.environment = preset.options.environment;
  given.numbers_add |= preset.options.numbers_add;
  given.timeout = preset.options.timeout;
  if (arguments.paths.empty()) arguments.paths = {preset.folder};
  if (!arguments.jobs && preset.jobs) arguments.jobs = *preset.jobs == 0 ? usable_processors() : *preset.jobs;
  if (!arguments.policy.sets<&Policy::repeat>() && !arguments.policy.sets<&Policy::retries>() && !preset.repeat.empty())
    parse_repeat(preset.repeat, arguments.policy);
  arguments.may_be_empty_by_preset = preset.no_tests == "ignore";
  arguments.program_arguments.insert(arguments.program_arguments.begin(), preset.test_arguments.begin(),
                                     preset.test_arguments.end());
  fill(arguments.run.resource_spec, preset.resource_spec_file);
  arguments.run.fail_fast |= preset.stop_on_failure;
  arguments.run.live |= preset.verbose;
  fill(arguments.junit_in_tree, preset.junit_file);
  append(arguments.run.notices, preset.notices);
}

void apply_ctest_flags(Arguments& arguments) {
  if (arguments.schedule_seed && arguments.run.shuffle_seed != 0) {
    arguments.run.shuffle_seed = *arguments.schedule_seed;
  } else if (arguments.schedule_seed) {
    arguments.run.notices.emplace_back(
        "--schedule-random-seed has no effect without --schedule-random, as under ctest");
  }
  if (const std::string& junit = arguments.junit_in_tree;
      !junit.empty() && arguments.reports.files[&junit_format].empty()) {
    const std::filesystem::path first = arguments.paths.front();
    arguments.reports.files[&junit_format] = junit != "-" && is_ctest_tree(first) ? (first / junit).string() : junit;
  }
}

}  // namespace cordon
