// Carries out a run: hands jobs to executors, and has their answers judged.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "run/events.hpp"
#include "run/jobserver.hpp"
#include "run/options.hpp"
#include "suite/entry.hpp"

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
};

// Throws UsageError when an adapter refuses a program's arguments.
RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings);

}  // namespace cordon
