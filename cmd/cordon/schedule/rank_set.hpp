// An ordered set of entries, by their rank in the schedule. No I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "schedule/resource_pool.hpp"

namespace cordon {

// An entry that waits for a lock is parked under it. While that lock is held, a search passes over all its entries in
// one step, so thousands of entries with one lock do not make each search slow.
class RankSet {
 public:
  [[nodiscard]] bool empty() const { return ready_.empty() && lock_of_.empty(); }

  void insert(std::size_t rank) {
    unpark(rank);
    ready_.insert(rank);
  }

  void erase(std::size_t rank) {
    unpark(rank);
    ready_.erase(rank);
  }

  void park(std::size_t rank, const std::string& lock) {
    erase(rank);
    lock_of_[rank] = lock;
    parked_[lock].insert(rank);
  }

  // The first one from `least` on that is not parked under a held lock.
  [[nodiscard]] std::optional<std::size_t> next(std::size_t least, const ResourcePool& resources) const {
    std::optional<std::size_t> best;
    const auto consider = [&](const std::set<std::size_t>& ranks) {
      const auto first = ranks.lower_bound(least);
      if (first != ranks.end() && (!best || *first < *best)) best = *first;
    };
    consider(ready_);
    for (const auto& [lock, ranks] : parked_) {
      if (!resources.is_locked(lock)) consider(ranks);
    }
    return best;
  }

 private:
  void unpark(std::size_t rank) {
    const auto was_parked = lock_of_.extract(rank);
    if (!was_parked) return;
    const auto ranks = parked_.find(was_parked.mapped());
    ranks->second.erase(rank);
    if (ranks->second.empty()) parked_.erase(ranks);
  }

  std::set<std::size_t> ready_;
  std::map<std::string, std::set<std::size_t>> parked_;  // by lock
  std::map<std::size_t, std::string> lock_of_;           // by rank
};

}  // namespace cordon
