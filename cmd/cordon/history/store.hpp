// The history's file: its format, and opening it without harming one that cannot be used.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "history/database.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {

inline constexpr const char* state_folder_name = ".cordon";
inline constexpr const char* store_name = "history.db";

// Both throw StoreError. Only the first makes what is missing, and brings an older format up to date.
Database open_store_to_write(const std::filesystem::path& folder);
Database open_store_to_read(const std::filesystem::path& folder);

using RunId = std::int64_t;

// Marks the run as going on, until the descriptor is closed or its process dies. Empty when another process has
// marked it.
std::optional<Descriptor> claim_run(const std::filesystem::path& folder, RunId run);

// A run's rows of `attempts` and `processes` have the ids from first_row_of(run) up to first_row_of(run + 1).
constexpr std::int64_t first_row_of(RunId run) { return run << 32; }

inline std::int64_t stored_time(std::chrono::system_clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

inline std::chrono::system_clock::time_point date_of(std::int64_t stored) {
  return std::chrono::system_clock::time_point(std::chrono::nanoseconds(stored));
}

}  // namespace cordon
