#include "workflow/preparation.hpp"

#include <algorithm>
#include <map>

#include "isolation/processors.hpp"
#include "isolation/program_image.hpp"
#include "report/formats/json_reader.hpp"
#include "results/changes.hpp"
#include "run/runner.hpp"
#include "schedule/fixtures.hpp"
#include "schedule/linked_entries.hpp"
#include "sources/entry_finder.hpp"
#include "sources/shard.hpp"
#include "workflow/change_setup.hpp"
#include "workflow/recording.hpp"
#include "workflow/sandbox_setup.hpp"

namespace cordon {
namespace {

std::vector<Timing> timings_from(const std::string& file, const Filter& filter) {
  std::vector<Timing> timings;
  for (const SuiteResult& suite : file.empty() ? RunResult().suites : read_json_report(file).run.suites) {
    // A merged report has each variant's time, and their sum is as good a guide as any.
    const std::string name =
        suite.variant.empty() ? suite.name : suite.name.substr(0, suite.name.rfind(" [" + suite.variant));
    const bool runs_whole = suite.runs_whole() || traits_of_framework(suite.framework).expects_one_process;
    for (const CaseResult& one : suite.cases) {
      if (!filter.needs_past() && !filter.selects({name, one.name, one.tags})) continue;
      if (one.attempt().launch.route == Route::none) continue;
      Timing& timing = timings.emplace_back(Timing{name, one.name, {}, runs_whole});
      for (const Attempt& attempt : one.attempts)
        timing.length += attempt.check == Check::none ? attempt.duration : Duration();
    }
  }
  return timings;
}

// A flawed script could pass although its checks fail.
void mark_flawed_scripts_unusable(std::span<Entry> entries) {
  std::map<std::string_view, std::string_view> flaws;
  for (Entry& entry : entries) {
    if (entry.state != Entry::State::runs || !entry.program.path.starts_with('/')) continue;
    const auto [flaw, is_new] = flaws.try_emplace(entry.program.path);
    if (is_new) flaw->second = ProgramImage(entry.program.path).flaw();
    if (!flaw->second.empty()) entry.make_unusable(std::string(flaw->second));
  }
}

// Filters out every entry but the one that holds the case, and returns that one.
std::optional<std::size_t> focus_on(const Arguments::Focus& focus, std::span<Entry> entries) {
  std::optional<std::size_t> found = EntryFinder(entries).find(focus.suite, focus.name);
  // A discovered entry stands for one case, even if it is the last one left in its suite.
  if (found && entries[*found].discovered && !(focus.name + "/").starts_with(entries[*found].name + "/")) found.reset();
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (index != found && entries[index].state == Entry::State::runs) entries[index].state = Entry::State::filtered;
  }
  return found;
}

// By entry: whether it needs a fixture, and is not filtered out as a whole.
std::vector<bool> entries_with_fixtures(std::span<const Entry> entries) {
  std::vector<bool> users;
  for (const Entry& entry : entries)
    users.push_back(!entry.fixtures.needs.empty() && entry.state != Entry::State::filtered);
  return users;
}

// By entry: whether it is among `wanted`, and the filter selects one of its cases. Only a listing can tell.
std::vector<bool> list_to_find_selected(const Preparation& tests, const std::vector<bool>& wanted) {
  if (std::find(wanted.begin(), wanted.end(), true) == wanted.end()) return wanted;
  std::vector<Entry> entries = tests.entries;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (!wanted[index]) entries[index].state = Entry::State::filtered;
  }
  RunOptions options = tests.options;
  options.run_timeout = {};
  options.nodes.clear();
  options.slots = std::min(options.slots, usable_processors());
  return list_entries(std::move(entries), std::move(options)).selected;
}

// A set-up starts before its users are listed, so what has changed among linked entries must be known first.
void force_linked_entries(const Preparation& tests) {
  std::vector<std::string> reasons =
      reasons_from_links(tests.entries, list_to_find_selected(tests, linked_entries(tests.entries)));
  for (std::size_t entry = 0; entry < reasons.size(); ++entry)
    tests.options.changes->restart(entry, std::move(reasons[entry]));
}

}  // namespace

std::string why_nothing_is_selected(const Arguments& arguments, const Preparation& preparation) {
  const CtestOptions& ctest = arguments.sources.ctest;
  if (!ctest.rerun_failed && (!arguments.only_failed || !preparation.options.past)) return {};
  const bool is_narrowed = arguments.has_filter || !ctest.include.empty() || !ctest.exclude.empty() ||
                           !ctest.labels.empty() || !ctest.excluded_labels.empty() || arguments.shard.index != 0;
  return is_narrowed ? "nothing failed last time in this selection" : "nothing failed last time";
}

Preparation prepare(const Arguments& arguments) {
  Preparation tests = load_tests(arguments);
  RunOptions& options = tests.options;
  load_history(arguments, tests);
  mark_flawed_scripts_unusable(tests.entries);
  tests.cgroup = set_up_sandbox_and_limits(arguments.policy, tests.entries, options);
  if (arguments.focus) tests.focus = focus_on(*arguments.focus, tests.entries);
  if (!arguments.focus || arguments.focus->with_fixtures) {
    tests.uses_fixtures = entries_with_fixtures(tests.entries);
    if (arguments.has_filter || arguments.only_failed)
      tests.uses_fixtures = list_to_find_selected(tests, tests.uses_fixtures);
    pull_in_fixtures(tests.entries, tests.uses_fixtures);
  }
  options.changes = load_changes(arguments, tests);
  if (options.changes && arguments.only_changed) force_linked_entries(tests);
  if (const ShardMark& shard = arguments.shard; shard.index != 0) {
    options.shard = std::make_shared<Shard>(shard.index, shard.count, tests.entries,
                                            timings_from(arguments.timings, options.filter), options.filter);
  }
  return tests;
}

}  // namespace cordon
