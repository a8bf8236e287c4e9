#include "workflow/preparation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "base/append.hpp"
#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "executors/launchers.hpp"
#include "isolation/environment.hpp"
#include "isolation/processors.hpp"
#include "isolation/program_image.hpp"
#include "report/formats/json_reader.hpp"
#include "run/runner.hpp"
#include "schedule/fixtures.hpp"
#include "sources/build_command.hpp"
#include "sources/config/config.hpp"
#include "sources/programs.hpp"
#include "sources/shard.hpp"
#include "workflow/recording.hpp"
#include "workflow/sandbox_setup.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

std::string directory_for(const std::string& option) {
  if (option == "private") return {};
  std::error_code error;
  if (!fs::is_directory(option, error)) throw UsageError(fmt::format("--cwd: {} is not a folder", option));
  return fs::canonical(option);
}

std::vector<Timing> timings_from(const std::string& file, const Filter& filter) {
  std::vector<Timing> timings;
  for (const SuiteResult& suite : file.empty() ? RunResult().suites : read_json_report(file).run.suites) {
    // A merged report has each variant's time, and their sum is as good a guide as any.
    const std::string name =
        suite.variant.empty() ? suite.name : suite.name.substr(0, suite.name.rfind(" [" + suite.variant));
    for (const CaseResult& one : suite.cases) {
      if (!filter.needs_past() && !filter.selects({name, one.name, one.tags})) continue;
      if (one.attempt().launch.route == Route::none) continue;
      Timing& timing = timings.emplace_back(Timing{name, one.name, {}, suite.runs_whole()});
      for (const Attempt& attempt : one.attempts)
        timing.length += attempt.check == Check::none ? attempt.duration : Duration();
    }
  }
  return timings;
}

// Such a script could pass although its checks fail.
void set_aside_flawed_scripts(std::span<Entry> entries) {
  std::map<std::string_view, std::string_view> flaws;
  for (Entry& entry : entries) {
    if (entry.state != Entry::State::runs || !entry.program.path.starts_with('/')) continue;
    const auto [flaw, is_new] = flaws.try_emplace(entry.program.path);
    if (is_new) flaw->second = ProgramImage(entry.program.path).flaw();
    if (flaw->second.empty()) continue;
    entry.state = Entry::State::unusable;
    entry.reason = flaw->second;
  }
}

class Preparer {
 public:
  explicit Preparer(Arguments arguments) : arguments_(std::move(arguments)) {
    made_.options = arguments_.run;
    if (arguments_.verb == Arguments::Verb::list) made_.options.nodes.clear();
  }

  Preparation finish() && {
    std::set<fs::path> seen;
    for (const std::string& path : arguments_.paths) {
      if (seen.insert(fs::absolute(path).lexically_normal()).second) add_path(path);
    }
    refuse_idle_options();
    for (Entry& entry : made_.entries) apply_options(entry);
    RunOptions& options = made_.options;
    options.may_be_empty = may_be_empty();
    count_slots();
    options.executor = helper_path("cordon-executor");
    options.node_timeout = arguments_.node_timeout.value_or(usual_node_timeout);
    made_.state_folder = !arguments_.state_folder.empty()
                             ? fs::path(arguments_.state_folder)
                             : tree_folder_.value_or(config_folder_.value_or("")) / state_folder_name;
    recall_past(arguments_, made_);
    set_aside_flawed_scripts(made_.entries);
    made_.cgroup = settle_confinement(arguments_.policy, made_.entries, options);
    if (arguments_.focus) focus_on(*arguments_.focus);
    if (!arguments_.focus || arguments_.focus->with_fixtures) {
      made_.uses_fixtures = users_of_fixtures();
      pull_in_fixtures(made_.entries, made_.uses_fixtures);
    }
    if (const ShardMark& shard = arguments_.shard; shard.index != 0) {
      options.shard = std::make_shared<Shard>(shard.index, shard.count, made_.entries,
                                              timings_from(arguments_.timings, options.filter), options.filter);
    }
    return std::move(made_);
  }

 private:
  void add_path(const fs::path& path) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
      if (path.extension() == ".toml") return add_config(path);
      Entry entry = entry_for_program(path, fs::current_path());
      entry.program.directory = fs::current_path();
      return add_entries({std::move(entry)}, path);
    }
    if (is_ctest_tree(path)) {
      if (!tree_folder_) tree_folder_ = path;
      return add_tree(path, nullptr);
    }
    if (fs::exists(path / config_name, unreadable)) return add_config(path / config_name);
    throw UsageError(fmt::format("{} is a folder, but has no CTestTestfile.cmake and no cordon.toml", path.string()));
  }

  void add_config(const fs::path& file) {
    const std::vector<std::string> command =
        arguments_.builds ? build_command_of(file, arguments_.profile) : std::vector<std::string>();
    if (!command.empty()) build(command, fs::absolute(file).parent_path());
    has_built_ |= !command.empty();
    Config config = load_config(file, arguments_.profile);
    made_.sources.push_back(file);
    append(made_.options.notices, config.notices);
    made_.overrides.insert(made_.overrides.end(), config.overrides.begin(), config.overrides.end());
    if (!config_folder_) config_folder_ = file.parent_path();
    if (!arguments_.jobs) arguments_.jobs = config.jobs;
    if (made_.options.variant.empty()) made_.options.variant = config.variant.value_or("");
    made_.options.fail_fast |= config.fail_fast;
    arguments_.serial_cases |= config.serial_cases;
    add_entries(std::move(config.entries), file);
    for (const fs::path& folder : config.ctest_trees) add_tree(folder, &config);
  }

  void add_tree(const fs::path& folder, const Config* config) {
    CtestOptions options = arguments_.ctest;
    if (arguments_.builds && (config == nullptr || config->build_command.empty())) {
      std::vector<std::string> command{"cmake", "--build", fs::absolute(folder)};
      if (!options.configuration.empty()) append(command, {"--config", options.configuration});
      build(command, fs::current_path());
      has_built_ = true;
    }
    // As ctest's own --timeout, a default loses to a TIMEOUT property.
    PolicyChange defaults = config != nullptr ? config->defaults : PolicyChange{};
    for (const PolicyChange* const change : {&defaults, &arguments_.policy}) {
      if (change->sets<&Policy::timeout>()) options.timeout = change->values().timeout;
    }
    defaults.unset<&Policy::timeout>();
    CtestTree tree = load_ctest_tree(folder, options);
    append(made_.options.notices, tree.notices);
    if (tree.entries.empty()) made_.options.notices.push_back(fmt::format("{} has no tests", folder.string()));
    made_.sources.push_back(folder / "CTestTestfile.cmake");
    if (made_.options.resource_spec.empty()) made_.options.resource_spec = tree.resource_spec_file.value_or("");
    std::vector<Entry> entries = tree.entries;
    for (Entry& entry : entries) {
      defaults.apply_to(entry.policy);
      if (config != nullptr) append(entry.overrides, config->overrides);
    }
    made_.trees.push_back({folder, std::move(tree), made_.entries.size()});
    add_entries(std::move(entries), folder);
  }

  // Names that an earlier source has taken get this one's path before them.
  void add_entries(std::vector<Entry> entries, const fs::path& source) {
    const std::size_t first = made_.entries.size();
    const auto claim = [&](std::map<std::string, std::size_t>& owners, std::string& name) {
      while (owners.try_emplace(name, first).first->second != first) name.insert(0, source.string() + ":");
    };
    for (Entry& entry : entries) {
      claim(suite_owners_, entry.suite);
      if (entry.discovered) claim(suite_owners_, entry.discovered->suite);
      for (auto* names : {&entry.fixtures.sets_up, &entry.fixtures.needs, &entry.fixtures.cleans_up}) {
        for (std::string& name : *names) claim(fixture_owners_, name);
      }
      for (std::size_t& earlier : entry.after) earlier += first;
      made_.entries.push_back(std::move(entry));
    }
  }

  void refuse_idle_options() const {
    const CtestOptions& ctest = arguments_.ctest;
    const bool selects = !ctest.include.empty() || !ctest.exclude.empty() || !ctest.labels.empty() ||
                         !ctest.excluded_labels.empty() || ctest.rerun_failed || !ctest.numbers.empty() ||
                         !ctest.names_file.empty() || !ctest.excluded_names_file.empty();
    if (selects && made_.trees.empty()) {
      throw UsageError(
          "-R, -E, -L, -LE, -I, --tests-from-file, --exclude-from-file and --rerun-failed select from a CTest tree; "
          "use -k for anything else");
    }
    if (!arguments_.profile.empty() && !config_folder_) throw UsageError("--profile needs a cordon.toml");
    if (arguments_.builds && !has_built_)
      throw UsageError("--build needs a CTest tree, or a cordon.toml with a build command");
  }

  void apply_options(Entry& entry) const {
    Program& program = entry.program;
    append(program.arguments, arguments_.program_arguments);
    if (entry.discovered) append(entry.discovered->arguments, arguments_.program_arguments);
    // It replaces the wrapper of a cordon.toml, but a CTest launcher is part of the test's command.
    if (!arguments_.wrapper.empty() && !entry.rules.keeps_own_wrapper) program.wrapper.clear();
    program.wrapper.insert(program.wrapper.begin(), arguments_.wrapper.begin(), arguments_.wrapper.end());
    if (!arguments_.framework.empty()) program.framework = arguments_.framework;
    if (arguments_.directory) program.directory = directory_for(*arguments_.directory);
    program.clean_environment |= arguments_.cleans_environment;
    program.environment.insert(program.environment.begin(), arguments_.kept_variables.begin(),
                               arguments_.kept_variables.end());
    PolicyChange change = arguments_.policy;
    if (entry.rules.keeps_own_timeout) change.unset<&Policy::timeout>();
    if (arguments_.serial_cases) change.edit<&Policy::claims, &Claims::locks>().push_back("program " + program.path);
    entry.overrides.push_back({Filter(), std::move(change)});
  }

  // Entries share a suite only when each names its own cases.
  void focus_on(const Arguments::Focus& focus) {
    int best = 0;
    for (std::size_t index = 0; index < made_.entries.size(); ++index) {
      const Entry& entry = made_.entries[index];
      if (entry.reported_suite() != focus.suite) continue;
      const int fit = entry.name == focus.name                   ? 3
                      : focus.name.starts_with(entry.name + "/") ? 2
                      : entry.discovered                         ? 0
                                                                 : 1;
      if (fit > best) made_.focus = index;
      best = std::max(best, fit);
    }
    for (std::size_t index = 0; index < made_.entries.size(); ++index) {
      Entry& entry = made_.entries[index];
      if (index != made_.focus && entry.state == Entry::State::runs) entry.state = Entry::State::filtered;
    }
  }

  // ctest reads its own variables after it has set those of the preset.
  [[nodiscard]] std::optional<std::string> ctest_variable(std::string_view name) const {
    Environment environment = Environment::of_this_process();
    environment.apply(arguments_.ctest.environment);
    return environment.get(name);
  }

  [[nodiscard]] bool may_be_empty() const {
    if (arguments_.may_be_empty) return *arguments_.may_be_empty;
    const std::string action = made_.trees.empty() ? "" : ctest_variable("CTEST_NO_TESTS_ACTION").value_or("");
    if (action.empty()) return arguments_.may_be_empty_by_preset;
    if (action == "error" || action == "ignore") return action == "ignore";
    throw UsageError(fmt::format("CTEST_NO_TESTS_ACTION: '{}' is not one of error|ignore", action));
  }

  void count_slots() {
    RunOptions& options = made_.options;
    const bool needs_jobs = !options.is_remote() || std::ranges::count(options.nodes, 0U, &Node::slots) > 0;
    const std::size_t jobs = arguments_.jobs ? *arguments_.jobs : needs_jobs ? default_slots() : 0;
    options.slots = options.is_remote() ? 0 : jobs;
    for (Node& node : options.nodes) {
      if (node.slots == 0) node.slots = jobs;
      options.slots += node.slots;
    }
    if (options.slots > most_jobs)
      throw UsageError(fmt::format("{} slots are past the limit of {}", options.slots, most_jobs));
  }

  std::size_t default_slots() {
    const bool only_ctest = std::all_of(made_.entries.begin(), made_.entries.end(),
                                        [](const Entry& entry) { return entry.rules.defaults_to_one_job; });
    if (!only_ctest) return usable_processors();
    const auto level = ctest_variable("CTEST_PARALLEL_LEVEL");
    if (level && level->find_first_not_of(" \t0123456789") == std::string::npos) {
      const long number = std::strtol(level->c_str(), nullptr, 10);
      return number > 0 ? static_cast<std::size_t>(std::min(number, 4096L)) : usable_processors();
    }
    if (made_.entries.size() > 1 && usable_processors() > 1 && !made_.options.is_remote() &&
        arguments_.verb == Arguments::Verb::run) {
      made_.options.notices.push_back(
          fmt::format("one job at a time, as under ctest; -j {} would use every processor", usable_processors()));
    }
    return 1;
  }

  // Only a listing tells whether -k selects a case of an entry.
  [[nodiscard]] std::vector<bool> users_of_fixtures() const {
    std::vector<bool> selected;
    for (const Entry& entry : made_.entries) {
      selected.push_back(!entry.fixtures.needs.empty() && entry.state != Entry::State::filtered);
    }
    const bool filters = arguments_.has_filter || arguments_.only_failed;
    if (!filters || std::find(selected.begin(), selected.end(), true) == selected.end()) return selected;
    std::vector<Entry> users = made_.entries;
    for (std::size_t index = 0; index < users.size(); ++index) {
      if (!selected[index]) users[index].state = Entry::State::filtered;
    }
    RunOptions options = made_.options;
    options.list_only = true;
    options.run_timeout = {};
    options.nodes.clear();
    options.slots = std::min(options.slots, usable_processors());
    RunOutcome listing = run_entries(std::move(users), options, {});
    if (listing.result.signal != 0) throw Interrupted(listing.result.signal);
    return std::move(listing.selected);
  }

  Arguments arguments_;
  Preparation made_;
  std::map<std::string, std::size_t> suite_owners_;
  std::map<std::string, std::size_t> fixture_owners_;
  // The first of each among the paths.
  std::optional<fs::path> tree_folder_;
  std::optional<fs::path> config_folder_;
  bool has_built_ = false;
};

}  // namespace

Preparation prepare(Arguments arguments) { return Preparer(std::move(arguments)).finish(); }

}  // namespace cordon
