#include "dispatch/remote/node_health.hpp"

#include <algorithm>

namespace cordon {
namespace {

// By default, sshd drops connections once ten are logging in.
constexpr std::size_t most_starting = 8;
constexpr Duration pause_after_failure = std::chrono::milliseconds(300);

}  // namespace

NodeHealth::NodeHealth(std::span<const Node> nodes) : nodes_(nodes), tallies_(nodes.size()) {
  const std::size_t most = std::ranges::max_element(nodes, {}, &Node::slots)->slots;
  for (std::size_t round = 0; round < most; ++round) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (round < nodes[node].slots) slots_.push_back({node});
    }
  }
}

bool NodeHealth::may_start(std::size_t slot, Duration now) const {
  const Starts& starts = slots_[slot];
  return starts.failed < most_failed_starts && now >= starts.not_before &&
         (nodes_[starts.node].may_queue || tallies_[starts.node].starting < most_starting);
}

bool NodeHealth::is_hopeless() const {
  return std::ranges::all_of(slots_, [&](const Starts& starts) {
    return starts.failed >= most_failed_starts && tallies_[starts.node].starting == 0;
  });
}

bool NodeHealth::suits(std::size_t slot, std::span<const std::size_t> lost_on) const {
  const auto is_new = [&](std::size_t node) { return std::ranges::count(lost_on, node) == 0; };
  if (is_new(node_of(slot))) return true;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (is_new(node) && is_up(node)) return false;
  }
  return true;
}

void NodeHealth::on_greeting(std::size_t slot) {
  --tallies_[node_of(slot)].starting;
  ++tallies_[node_of(slot)].greeted;
  slots_[slot].failed = 0;
}

bool NodeHealth::on_failed_start(std::size_t slot, bool may_recover, Duration now) {
  Starts& starts = slots_[slot];
  --tallies_[starts.node].starting;
  starts.failed = may_recover ? starts.failed + 1 : most_failed_starts;
  starts.not_before = now + starts.failed * pause_after_failure;
  if (starts.failed < most_failed_starts) return false;
  for (Starts& other : slots_) {
    if (other.node == starts.node && !is_up(starts.node)) other.failed = most_failed_starts;
  }
  return true;
}

}  // namespace cordon
