#include "verdict/batch_bisection.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/catch.hpp"

namespace cordon {
namespace {

// The culprits among 1,000 cases, and how many processes it took.
std::pair<std::map<std::uint32_t, Attempt>, int> narrow(
    const std::function<bool(const std::vector<std::uint32_t>&)>& is_faulty) {
  const Attempt fault{{Status::unresolved, Cause::crash}};
  std::vector<std::uint32_t> cases(1000);
  std::iota(cases.begin(), cases.end(), 0);
  BatchBisection bisection;
  int processes = 0;
  for (auto probes = bisection.begin(cases, fault); !probes.empty(); ++processes) {
    const BatchBisection::Probe probe = probes.back();
    probes.pop_back();
    for (auto& next : bisection.report(probe.number, is_faulty(probe.cases) ? std::optional(fault) : std::nullopt)) {
      probes.push_back(std::move(next));
    }
  }
  REQUIRE(bisection.is_finished());
  return {bisection.culprits(), processes};
}

bool holds(const std::vector<std::uint32_t>& cases, std::uint32_t index) {
  return std::binary_search(cases.begin(), cases.end(), index);
}

TEST_CASE("a fault at a batch's exit is narrowed to its cases") {
  const auto [two, processes] = narrow([](const auto& cases) { return holds(cases, 17) || holds(cases, 900); });
  CHECK((two.size() == 2 && two.at(17).verdict.cause == Cause::crash && two.at(900).verdict.cause == Cause::crash));
  CHECK(processes <= 40);

  const auto pair = narrow([](const auto& cases) { return holds(cases, 17) && holds(cases, 900); }).first;
  REQUIRE(pair.size() == 1);
  CHECK(pair.begin()->second.verdict.cause == Cause::order_dependent);
}

}  // namespace
}  // namespace cordon
