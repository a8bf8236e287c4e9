#include "dispatch/remote/failover.hpp"

#include <algorithm>

namespace cordon {

std::optional<GrantedJob> Moves::take(std::size_t slot, const JobFilter& suits) {
  const auto found = std::ranges::find_if(waiting_, [&](const GrantedJob& one) {
    const auto is_new = [&](std::size_t node) { return std::ranges::count(one.job.lost_on, node) == 0; };
    bool has_choice = false;
    for (std::size_t node = 0; node < nodes_.size(); ++node) has_choice |= is_new(node) && nodes_.is_up(node);
    return (!has_choice || is_new(nodes_.node_of(slot))) && (!suits || suits(one.job));
  });
  if (found == waiting_.end()) return std::nullopt;
  GrantedJob granted = std::move(*found);
  waiting_.erase(found);
  return granted;
}

}  // namespace cordon
