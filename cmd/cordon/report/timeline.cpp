#include "report/timeline.hpp"

#include <algorithm>

namespace cordon {

Timeline timeline_of(const RunResult& run) {
  Timeline timeline;
  std::vector<Span>& spans = timeline.spans;
  std::size_t case_number = 0;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      for (std::size_t index = 0; index < result.attempts.size(); ++index) {
        const Attempt& attempt = result.attempts[index];
        if (attempt.launch.route == Route::none) continue;
        spans.push_back({&suite, &result, case_number, index, attempt.started});
        timeline.is_recorded |= attempt.started != Duration::zero();
      }
      ++case_number;
    }
  }
  std::ranges::stable_sort(spans, {}, [](const Span& span) { return std::pair(span.attempt().slot, span.start); });
  // Starts and durations come from different clocks, and trace viewers drop spans that overlap in part.
  for (std::size_t index = 1; index < spans.size(); ++index) {
    const Span& previous = spans[index - 1];
    if (previous.attempt().slot != spans[index].attempt().slot) continue;
    spans[index].start = std::max(spans[index].start, previous.start + previous.attempt().duration);
  }
  return timeline;
}

}  // namespace cordon
