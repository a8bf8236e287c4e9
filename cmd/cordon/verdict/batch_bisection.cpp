#include "verdict/batch_bisection.hpp"

#include <fmt/format.h>

namespace cordon {

BatchBisection::Probe BatchBisection::open(std::vector<std::uint32_t> cases, std::optional<std::uint32_t> parent) {
  ++open_;
  nodes_.push_back({cases, parent});
  return {static_cast<std::uint32_t>(nodes_.size() - 1), std::move(cases)};
}

std::vector<BatchBisection::Probe> BatchBisection::begin(std::vector<std::uint32_t> cases,
                                                         std::optional<Attempt> fault) {
  Probe whole = open(std::move(cases), std::nullopt);
  if (fault) return report(whole.number, std::move(fault));
  return {std::move(whole)};
}

std::vector<BatchBisection::Probe> BatchBisection::report(std::uint32_t number, std::optional<Attempt> fault) {
  --open_;
  if (!fault) return {};
  Node& node = nodes_[number];
  node.fault = std::move(fault);
  if (node.parent) nodes_[*node.parent].explained = true;
  const std::vector<std::uint32_t> cases = node.cases;
  if (cases.size() == 1) return {};
  const auto middle = cases.begin() + static_cast<std::ptrdiff_t>(cases.size() / 2);
  return {open({cases.begin(), middle}, number), open({middle, cases.end()}, number)};
}

std::map<std::uint32_t, Attempt> BatchBisection::culprits() const {
  std::map<std::uint32_t, Attempt> found;
  for (const Node& node : nodes_) {
    if (!node.fault || node.explained) continue;
    Verdict& verdict = (found[node.cases.back()] = *node.fault).verdict;
    if (node.cases.size() == 1) continue;
    verdict = verdict.restated(Cause::order_dependent, Stage::unknown,
                               fmt::format("a process that runs {} cases, ending with this one, fails at exit; "
                                           "neither half of those cases was seen to fail on its own\n",
                                           node.cases.size()));
  }
  return found;
}

}  // namespace cordon
