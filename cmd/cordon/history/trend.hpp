// Statistics of a case's past outcomes. No I/O.
#pragma once

#include <span>

#include "history/packed_columns.hpp"

namespace cordon {

struct Trend {
  std::size_t runs = 0;    // in which it passed or went wrong
  std::size_t faults = 0;  // failed or unresolved
  std::size_t flakes = 0;  // runs whose attempts disagreed, and lone faults between two passes
  Duration median{};
  Duration longest{};
};

Trend trend_of(std::span<const CaseOutcome> outcomes);

}  // namespace cordon
