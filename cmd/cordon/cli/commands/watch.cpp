// cordon watch: a run, and then one more for each change.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/print.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "cli/verbs.hpp"
#include "isolation/scratch.hpp"
#include "sources/build_command.hpp"
#include "sources/entry_finder.hpp"
#include "workflow/edit_tracker.hpp"
#include "workflow/running.hpp"

namespace cordon {
namespace {

constexpr std::string_view waiting = "Waiting for a change; Ctrl-C ends.\n";

// A failed link removes a program, and so takes it out of a glob. That must not take its failures with it.
class VanishedFailures {
 public:
  void take(const RunResult& result, std::span<const Entry> entries) {
    const EntryFinder finder(entries);
    for (const SuiteResult& suite : result.suites) {
      for (const CaseResult& one : suite.cases) {
        const auto entry = one.fails_run() ? finder.find(suite.name, one.name) : std::nullopt;
        if (entry && entries[*entry].program.path.starts_with('/')) programs_.insert(entries[*entry].program.path);
      }
    }
  }

  // For a run of these entries. Empty if there are none.
  std::string describe(std::span<const Entry> entries, std::uint64_t configuration) {
    if (std::exchange(configuration_, configuration) != configuration) programs_.clear();
    for (const Entry& entry : entries) programs_.erase(entry.program.path);
    std::erase_if(programs_, [](const std::string& path) { return access(path.c_str(), X_OK) == 0; });
    if (programs_.empty()) return {};
    return fmt::format("cases went wrong before, in programs that are gone now: {}", fmt::join(programs_, ", "));
  }

 private:
  std::set<std::string> programs_;
  std::uint64_t configuration_ = 0;
};

class Watcher {
 public:
  explicit Watcher(Arguments arguments) : arguments_(std::move(arguments)), builds_(arguments_.sources.builds) {
    arguments_.records_inputs = true;
    if (!std::exchange(arguments_.uses_history, true)) arguments_.state_folder = own_state_.emplace().path();
    for (const auto& [format, file] : arguments_.reports.files) tracker_.add_output(file);
    tracker_.add_output(arguments_.run.artifacts);
    if (!builds_) return;
    for (const auto& folder : source_folders(arguments_.paths, arguments_.sources)) tracker_.add_sources(folder);
  }

  // Returns the signal that ended it.
  int watch() {
    using namespace std::chrono_literals;
    const std::filesystem::path folder = std::filesystem::current_path();
    for (;;) {
      changes_ = nullptr;
      needs_second_build_ = false;
      tracker_.refresh();
      if (const int signal = try_round(folder); signal != 0) return signal;
      Edits edits = needs_second_build_ ? Edits{.of_sources = true} : tracker_.after_round(changes_.get());
      while (!edits.any()) {
        // The cause of an error may be a missing file, whose name is not known.
        edits = tracker_.await(error_.empty() ? -1ms : 1s);
        edits.of_definitions |= !error_.empty();
        is_due_ |= edits.of_sources;
      }
      is_due_ |= edits.of_inputs;
      arguments_.sources.builds |= edits.of_sources;
    }
  }

 private:
  int try_round(const std::filesystem::path& folder) {
    try {
      std::filesystem::current_path(folder);  // it may have been removed and made again
      return run_round();
    } catch (const Interrupted& interruption) {
      return interruption.signal;
    } catch (const BuildFailed& error) {
      error_.clear();
      print_err("cordon: {}\n{}", error.what(), waiting);
    } catch (const std::runtime_error& error) {
      if (!has_run_) throw;
      if (std::exchange(error_, error.what()) != error.what())
        print_err("cordon: {}\n{}", printable_block(error.what()), waiting);
      arguments_.sources.builds = false;
    }
    is_due_ = true;
    return 0;
  }

  int run_round() {
    std::vector<Entry> entries;
    const std::optional<RunResult> result = run_cases(arguments_, [&](Preparation& tests) {
      if (!should_run(tests)) return false;
      entries = tests.entries;
      changes_ = tests.options.changes;
      return true;
    });
    error_.clear();
    arguments_.sources.builds = false;
    if (!result) return 0;
    failures_.take(*result, entries);
    is_due_ = arguments_.only_failed = false;
    has_run_ = arguments_.only_changed = true;
    if (result->signal == 0) print_err("{}", waiting);
    return result->signal;
  }

  bool should_run(Preparation& tests) {
    for (const LoadedSource& one : tests.sources) {
      if (builds_) tracker_.add_sources(one.source->source_folder());
    }
    // Building again first leaves the result last on the screen.
    needs_second_build_ = arguments_.sources.builds && tracker_.after_build().any();
    if (needs_second_build_) return false;
    Snapshot found = take_snapshot(tests);
    tracker_.add_definitions(std::move(found.stamps));
    is_due_ |= std::exchange(entry_builds_, found.builds) != found.builds;
    if (is_due_) tests.options.earlier_failures = failures_.describe(tests.entries, found.configuration);
    return is_due_;
  }

  Arguments arguments_;
  bool builds_;
  std::optional<TemporaryFolder> own_state_;  // the records need a history, even with --no-history
  EditTracker tracker_;
  VanishedFailures failures_;
  std::vector<std::string> entry_builds_;
  std::shared_ptr<Changes> changes_;  // of this round's run
  std::string error_;                 // of the last round
  bool is_due_ = true;                // a run is, even if no program has changed
  bool needs_second_build_ = false;
  bool has_run_ = false;
};

}  // namespace

int watch_verb(const Invocation& invocation) {
  std::optional<Arguments> arguments = parse_arguments(invocation, Arguments::Verb::run);
  if (!arguments) return 0;
  if (arguments->verb != Arguments::Verb::run || arguments->shard.index != 0)
    throw UsageError("watch takes neither -N nor --shard");
  return 128 + Watcher(std::move(*arguments)).watch();
}

}  // namespace cordon
