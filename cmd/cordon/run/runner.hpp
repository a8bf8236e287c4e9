// Carries out a run: asks the scheduler for jobs, gives them to the dispatcher, and has the replies judged.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "dispatch/dispatcher.hpp"
#include "results/entry_results.hpp"
#include "schedule/jobserver.hpp"

namespace cordon {

struct RunOutcome {
  RunResult result;
  // By entry.
  std::vector<bool> selected;
  std::vector<bool> went_wrong;
};

// How the caller takes part in a run. Each member may be left out.
struct RunHooks {
  std::span<const std::unique_ptr<Observer>> observers;
  Jobserver* jobserver = nullptr;
  // Runs after the last case and before the reports. If it returns a text, that fails the run.
  std::function<std::optional<std::string>()> epilogue;
  // May add to the result, before the observers are given it.
  std::function<void(RunResult&)> review;
  // Is told of each entry whose program is about to be listed.
  std::function<void(const Entry&)> on_turn;
  std::function<std::unique_ptr<Dispatcher>(const DispatchContext&)> dispatcher = make_dispatcher;
};

// An entry that has been listed, and whose fixtures are set up. The references last until `finish`.
struct PausedEntry {
  const Entry& entry;
  const EntryResults& results;
  Run request;  // that would have been sent first
};

class Runner {
 public:
  Runner(std::vector<Entry> entries, const RunOptions& options, RunHooks hooks);
  ~Runner();

  // In a run with one slot: returns when the entry's first case would start, or else when the run is over. None of
  // that entry's cases runs, even after `finish`.
  std::optional<PausedEntry> run_until(std::size_t entry);
  // Runs all that is left. Throws UsageError when an adapter refuses a program's arguments.
  RunOutcome finish();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

inline RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, RunHooks hooks) {
  return Runner(std::move(entries), options, std::move(hooks)).finish();
}

// Runs no case: each that would run comes out as not run. Throws UsageError, and Interrupted.
RunOutcome list_entries(std::vector<Entry> entries, RunOptions options);

}  // namespace cordon
