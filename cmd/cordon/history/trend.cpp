#include "history/trend.hpp"

#include <algorithm>

namespace cordon {

Trend trend_of(std::span<const CaseOutcome> outcomes) {
  std::vector<CaseOutcome> ran;
  std::ranges::copy_if(outcomes, std::back_inserter(ran),
                       [](const CaseOutcome& one) { return one.is_fault() || one.status == Status::passed; });
  Trend trend{ran.size()};
  if (ran.empty()) return trend;
  for (std::size_t index = 0; index < ran.size(); ++index) {
    const bool is_between_passes =
        index > 0 && index + 1 < ran.size() && !ran[index - 1].is_fault() && !ran[index + 1].is_fault();
    trend.faults += ran[index].is_fault() ? 1 : 0;
    trend.flakes += ran[index].mixed || (ran[index].is_fault() && is_between_passes) ? 1 : 0;
  }
  std::ranges::sort(ran, {}, &CaseOutcome::duration);
  trend.median = ran[ran.size() / 2].duration;
  trend.longest = ran.back().duration;
  return trend;
}

}  // namespace cordon
