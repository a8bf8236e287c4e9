// Carries out a run: hands jobs to executors, and has their answers judged.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/entry.hpp"
#include "model/events.hpp"
#include "model/options.hpp"
#include "results/result_store.hpp"
#include "schedule/jobserver.hpp"

namespace cordon {

struct RunOutcome {
  RunResult result;
  // By entry.
  std::vector<bool> selected;
  std::vector<bool> went_wrong;
};

struct RunSurroundings {
  std::span<const std::unique_ptr<Observer>> observers;
  Jobserver* jobserver = nullptr;
  // Runs after the last case and before the reports. What it returns went wrong.
  std::function<std::optional<std::string>()> epilogue;
  // May add to the result, before the observers are given it.
  std::function<void(RunResult&)> review;
  // Is offered each request to run cases of an entry. If it returns true, they count as not run.
  std::function<bool(std::size_t, const Entry&, const EntryResults&, const Run&)> take_over;
  // Is told of each entry whose program is about to be listed.
  std::function<void(const Entry&)> on_turn;
};

// Throws UsageError when an adapter refuses a program's arguments.
RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings);

}  // namespace cordon
