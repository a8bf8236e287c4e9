// Which attempt held which slot, and when.
#pragma once

#include <cstddef>
#include <vector>

#include "model/result.hpp"

namespace cordon {

// Points into the run's result.
struct Span {
  const SuiteResult* suite;
  const CaseResult* result;
  std::size_t case_number;  // counted through all suites
  std::size_t attempt_index;
  Duration start;

  [[nodiscard]] const Attempt& attempt() const { return result->attempts[attempt_index]; }
};

struct Timeline {
  std::vector<Span> spans;   // of the attempts that ran, by slot and then by time; none overlap within a slot
  bool is_recorded = false;  // false if no attempt has a start time; the spans are then laid end to end
};

Timeline timeline_of(const RunResult& run);

}  // namespace cordon
