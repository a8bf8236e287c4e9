// cordon watch: a run, and then one more for each rebuild.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/append.hpp"
#include "base/print.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "cli/verbs.hpp"
#include "schedule/fixtures.hpp"
#include "sources/entry_finder.hpp"
#include "workflow/rebuild_detector.hpp"
#include "workflow/running.hpp"

namespace cordon {
namespace {

constexpr std::string_view waiting = "Waiting for a rebuild; Ctrl-C ends.\n";

class Watcher {
 public:
  // Returns the signal that ended it, or zero.
  int run_round(const Arguments& arguments) {
    const std::optional<RunResult> result =
        run_cases(arguments, [this](Preparation& preparation) { return keep_changed(preparation); });
    if (!std::exchange(error_, {}).empty() && !result) {
      print_err("The tests have not changed{}{}.\n{}", earlier_failures_.empty() ? "" : "; ",
                printable(earlier_failures_), waiting);
    }
    if (!result) return 0;
    for (const auto& [key, digest] : pending_) known_[key] = {known_[key].program, digest};
    const EntryFinder finder(entries_);
    for (const SuiteResult& suite : result->suites) {
      for (const CaseResult& one : suite.cases) {
        const auto entry = finder.find(suite.name, one.name);
        if (!entry) continue;
        Known& known = known_[key_of(entries_[*entry])];
        if (one.fails_run()) known.failures.push_back(one.name);
        if (one.is_owed()) known.build.clear();
      }
    }
    if (result->signal == 0) print_err("{}", waiting);
    return result->signal;
  }

  void report_error(const std::string& error) {
    if (std::exchange(error_, error) != error) print_err("cordon: {}\n{}", printable_block(error), waiting);
  }

  // After an error it returns soon, since the cause may be a missing file that is not tracked yet.
  void await_rebuild() {
    constexpr int polls_after_error = 5;
    for (int polls = 0; error_.empty() || polls < polls_after_error; ++polls) {
      std::this_thread::sleep_for(RebuildDetector::interval);
      if (detector_.has_rebuilt()) return;
      if (!detector_.is_quiet()) polls = 0;
    }
  }

 private:
  using Key = std::pair<std::string, std::string>;
  struct Known {
    std::string program;
    std::string build;
    std::vector<std::string> failures;
  };

  static Key key_of(const Entry& entry) { return {entry.reported_suite(), entry.name}; }

  // A fixture's users run again when its set-up has changed.
  static void add_users(std::span<const Entry> entries, std::vector<bool>& changed) {
    std::set<std::string> fixtures;
    for (std::size_t known = SIZE_MAX; known != fixtures.size();) {
      known = fixtures.size();
      for (std::size_t index = 0; index < entries.size(); ++index) {
        const Fixtures& own = entries[index].fixtures;
        const auto is_changed = [&](const std::string& name) { return fixtures.contains(name); };
        if (std::ranges::any_of(own.needs, is_changed)) changed[index] = true;
        if (!changed[index]) continue;
        fixtures.insert(own.sets_up.begin(), own.sets_up.end());
        fixtures.insert(own.cleans_up.begin(), own.cleans_up.end());
      }
    }
  }

  bool keep_changed(Preparation& preparation) {
    std::vector<Entry>& entries = preparation.entries;
    Snapshot found = take_snapshot(preparation);
    detector_.track(found.stamps);
    const bool is_first = known_.empty();
    std::map<Key, Known> earlier = std::exchange(known_, {});
    for (const Entry& entry : entries) known_.insert(earlier.extract(key_of(entry)));
    // A failed link removes a program, and so takes it out of a glob. That must not take its failures with it.
    std::erase_if(earlier, [](const auto& one) {
      return access(one.second.program.c_str(), X_OK) == 0 || one.second.program.empty();
    });
    if (std::exchange(configuration_, found.configuration) == found.configuration) known_.merge(earlier);
    for (const Entry& entry : entries) known_[key_of(entry)].program = entry.program.path;
    std::vector<bool> changed;
    for (std::size_t index = 0; index < entries.size(); ++index)
      changed.push_back(known_[key_of(entries[index])].build != found.builds[index]);
    add_users(entries, changed);
    std::vector<Entry> wanted = entries;
    for (Entry& entry : wanted) entry.serves_others = false;
    std::vector<bool> users = changed;
    for (std::size_t index = 0; index < entries.size(); ++index)
      users[index] = changed[index] && entries[index].state == Entry::State::runs;
    pull_in_fixtures(wanted, users);

    pending_.clear();
    for (std::size_t index = 0; index < entries.size(); ++index) {
      if (changed[index] || wanted[index].serves_others) {
        pending_[key_of(entries[index])] = found.builds[index];
      } else {
        entries[index].state = Entry::State::elsewhere;
      }
    }
    entries_ = entries;
    earlier_failures_ = preparation.options.earlier_failures = describe_earlier_failures();
    return !pending_.empty() || is_first;
  }

  // Earlier failures of entries that this round leaves out. They keep the round from looking green.
  std::string describe_earlier_failures() const {
    constexpr std::size_t most_named = 5;
    std::vector<std::string> names;
    for (const auto& [key, known] : known_) {
      if (!pending_.contains(key)) append(names, known.failures);
    }
    if (names.empty()) return {};
    return fmt::format("{} went wrong before, in programs that have not run since: {}{}", counted(names.size(), "case"),
                       fmt::join(std::span(names).first(std::min(names.size(), most_named)), ", "),
                       names.size() > most_named ? " and more" : "");
  }

  RebuildDetector detector_;
  std::uint64_t configuration_ = 0;
  std::string error_;  // of the last round
  std::string earlier_failures_;
  std::vector<Entry> entries_;
  std::map<Key, Known> known_;
  std::map<Key, std::string> pending_;  // the builds of this round's entries
};

}  // namespace

int watch_verb(const Invocation& invocation) {
  std::optional<Arguments> arguments = parse_arguments(invocation, Arguments::Verb::run);
  if (!arguments) return 0;
  if (arguments->verb != Arguments::Verb::run || arguments->shard.index != 0)
    throw UsageError("watch takes neither -N nor --shard");
  const std::filesystem::path folder = std::filesystem::current_path();
  Watcher watcher;
  int signal = watcher.run_round(*arguments);
  arguments->sources.builds = arguments->only_failed = false;
  while (signal == 0) {
    watcher.await_rebuild();
    try {
      std::filesystem::current_path(folder);  // it may have been removed and made again
      signal = watcher.run_round(*arguments);
    } catch (const Interrupted& interruption) {
      signal = interruption.signal;
    } catch (const std::runtime_error& error) {
      watcher.report_error(error.what());
    }
  }
  return 128 + signal;
}

}  // namespace cordon
