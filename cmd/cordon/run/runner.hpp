// Carries out a run: lists the entries, hands jobs to executors, and has their answers judged.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "run/events.hpp"
#include "suite/entry.hpp"
#include "suite/filter.hpp"

namespace cordon {

struct RunOptions {
  std::filesystem::path executor;
  std::size_t slots = 1;
  Filter filter;
  Launch fastest{Route::fork_at_case};
  Tracing tracing = Tracing::from_start;
  std::uint64_t output_limit = std::uint64_t{256} << 10;
  bool live = false;
  bool fail_fast = false;
  bool list_only = false;     // every case that would run comes out as not run
  bool keeps_output = false;  // in the result, and not only in the events
};

// Throws UsageError when an adapter refuses a program's arguments.
RunResult run_entries(std::span<const Entry> entries, const RunOptions& options,
                      std::span<const std::unique_ptr<Observer>> observers);

}  // namespace cordon
