#include "cli/defaults.hpp"

#include "base/append.hpp"
#include "isolation/processors.hpp"
#include "sources/case_options.hpp"
#include "sources/ctest/preset.hpp"
#include "sources/loader.hpp"

namespace cordon {

namespace {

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
  if (!arguments.policy.sets<&Policy::repeat>() && !arguments.policy.sets<&Policy::retries>() && preset.repeat)
    parse_repeat(*preset.repeat, arguments.policy);
  arguments.may_be_empty_by_preset = preset.no_tests == "ignore";
  arguments.program_arguments.insert(arguments.program_arguments.begin(), preset.test_arguments.begin(),
                                     preset.test_arguments.end());
  if (arguments.run.resource_spec.empty()) arguments.run.resource_spec = preset.resource_spec_file.value_or("");
  arguments.run.fail_fast |= preset.stop_on_failure.value_or(false);
  arguments.run.live |= preset.verbose;
  if (arguments.junit_in_tree.empty()) arguments.junit_in_tree = preset.junit_file.value_or("");
  append(arguments.run.notices, preset.notices);
}

}  // namespace

void fill_in_defaults(Arguments& arguments) {
  if (!arguments.preset.empty()) take_preset(arguments);
  if (arguments.paths.empty()) arguments.paths = {default_source_path()};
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
