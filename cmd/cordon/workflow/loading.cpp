// Loads the tests, and applies the command line to them.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/append.hpp"
#include "base/usage_error.hpp"
#include "history/store.hpp"
#include "isolation/processors.hpp"
#include "sources/gtest_flags.hpp"
#include "sources/libtool.hpp"
#include "sources/programs.hpp"
#include "workflow/preparation.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

std::string directory_for(const std::string& option) {
  if (option == "private") return {};
  std::error_code error;
  if (!fs::is_directory(option, error)) throw UsageError(fmt::format("--cwd: {} is not a folder", option));
  return fs::canonical(option);
}

// An entry that was written for another runner keeps these flags, and its program obeys them.
void take_own_gtest_flags(Entry& entry, RunOptions& options) {
  if (entry.program.keep_arguments) return;
  PolicyChange change;
  const std::string output = take_gtest_flags(entry.program.arguments, change, options.shuffle_seed);
  change.apply_to(entry.policy);
  if (!output.empty()) entry.program.environment.push_back(fmt::format("{}={}", gtest_output_variable, output));
}

void apply_options(const Arguments& arguments, bool serial_cases, Entry& entry) {
  Program& program = entry.program;
  append(program.arguments, arguments.program_arguments);
  if (entry.discovered) append(entry.discovered->arguments, arguments.program_arguments);
  if (!arguments.wrapper.empty() && !entry.rules.keeps_own_wrapper) program.wrapper.clear();
  program.wrapper.insert(program.wrapper.begin(), arguments.wrapper.begin(), arguments.wrapper.end());
  if (std::string chosen = entry.overall_policy().framework; !chosen.empty()) program.framework = std::move(chosen);
  program.wrapper.insert(program.wrapper.begin(), entry.prelude.begin(), entry.prelude.end());
  if (!arguments.framework.empty()) program.framework = arguments.framework;
  if (arguments.directory) program.directory = directory_for(*arguments.directory);
  program.clean_environment |= arguments.cleans_environment;
  program.environment.insert(program.environment.begin(), arguments.kept_variables.begin(),
                             arguments.kept_variables.end());
  PolicyChange change = arguments.policy;
  if (entry.rules.keeps_own_timeout) change.unset<&Policy::timeout>();
  if (serial_cases) change.edit<&Policy::claims, &Claims::locks>().push_back("program " + program.path);
  entry.overrides.push_back({Filter(), std::move(change)});
  if (entry.state == Entry::State::runs) see_through_libtool(program);
}

bool may_be_empty(const Arguments& arguments, std::span<const LoadedSource> sources) {
  if (arguments.may_be_empty) return *arguments.may_be_empty;
  for (const LoadedSource& one : sources) {
    if (const auto allowed = one.source->may_be_empty()) return *allowed;
  }
  return arguments.may_be_empty_by_preset;
}

std::size_t default_jobs(const Arguments& arguments, Preparation& tests) {
  const std::size_t processors = usable_processors();
  if (!std::ranges::all_of(tests.entries, &RunnerRules::defaults_to_one_job, &Entry::rules)) return processors;
  for (const LoadedSource& one : tests.sources) {
    if (const auto jobs = one.source->jobs_from_environment()) return *jobs;
  }
  if (tests.entries.size() > 1 && processors > 1 && !tests.options.is_remote() &&
      arguments.verb == Arguments::Verb::run && !arguments.reports.quiet) {
    tests.options.notices.push_back(fmt::format("one job at a time, as under {}; -j {} would use every processor",
                                                tests.entries.front().rules.runner, processors));
  }
  return 1;
}

void count_slots(const Arguments& arguments, std::optional<std::size_t> given_jobs, Preparation& tests) {
  RunOptions& options = tests.options;
  const bool needs_jobs = !options.is_remote() || std::ranges::count(options.nodes, 0U, &Node::slots) > 0;
  const std::size_t jobs = given_jobs ? *given_jobs : needs_jobs ? default_jobs(arguments, tests) : 0;
  options.slots = options.is_remote() ? 0 : jobs;
  for (Node& node : options.nodes) {
    if (node.slots == 0) node.slots = jobs;
    options.slots += node.slots;
  }
  if (options.slots > most_jobs)
    throw UsageError(fmt::format("{} slots are more than the limit of {}", options.slots, most_jobs));
}

}  // namespace

Preparation load_tests(const Arguments& arguments) {
  Preparation tests{.options = arguments.run};
  // As an inherited variable, it also reaches a GoogleTest program that a script starts.
  if (!arguments.gtest_output.empty()) setenv(gtest_output_variable, arguments.gtest_output.c_str(), 1);
  SourceOptions for_sources = arguments.sources;
  for_sources.timeout = arguments.policy.timeout();
  auto [sources, contents, home] = load_sources(arguments.paths, for_sources);
  tests.sources = std::move(sources);
  tests.entries = std::move(contents.entries);
  tests.overrides = std::move(contents.overrides);
  tests.config_files = std::move(contents.config_files);
  tests.ignored_variables = std::move(contents.ignored_variables);
  tests.state_folder = arguments.state_folder.empty() ? home / state_folder_name : fs::path(arguments.state_folder);
  for (Entry& entry : tests.entries) {
    take_own_gtest_flags(entry, tests.options);
    apply_options(arguments, arguments.serial_cases || contents.serial_cases, entry);
  }

  RunOptions& options = tests.options;
  append(options.notices, contents.notices);
  if (options.variant.empty()) options.variant = contents.variant;
  if (options.resource_spec.empty()) options.resource_spec = contents.resource_spec;
  options.fail_fast |= contents.fail_fast;
  options.may_be_empty = may_be_empty(arguments, tests.sources);
  if (arguments.verb == Arguments::Verb::list) options.nodes.clear();
  count_slots(arguments, arguments.jobs ? arguments.jobs : contents.jobs, tests);
  options.executor = helper_path("cordon-executor");
  options.node_timeout = arguments.node_timeout.value_or(usual_node_timeout);
  return tests;
}

}  // namespace cordon
