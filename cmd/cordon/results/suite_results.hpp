// At the end of a run, concludes the cases that it did not reach, and groups all results by suite.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "results/case_collector.hpp"

namespace cordon {

struct UnreachedCases {
  Finality finality = Finality::final;
  std::optional<Verdict> verdict;  // without one, they are blocked or not run
};

// Leaves the store empty. `shard` may be null.
std::vector<SuiteResult> close_suites(std::span<const Entry> entries, const Shard* shard, ResultStore& store,
                                      CaseCollector& collector, const UnreachedCases& unreached);

}  // namespace cordon
