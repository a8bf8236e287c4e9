// How much the history keeps.
#pragma once

#include "history/store.hpp"

namespace cordon {

struct Retention {
  std::int64_t runs = 30;                        // with all their results, of each variant
  std::int64_t bytes = std::int64_t{256} << 20;  // of those results, over all variants
  std::int64_t outcomes = 20;                    // of each case
  std::chrono::days age{90};                     // of anything
};

// Spares the current run. Needs a transaction.
void delete_old_runs(Database& database, const Retention& retention, RunId current);

}  // namespace cordon
