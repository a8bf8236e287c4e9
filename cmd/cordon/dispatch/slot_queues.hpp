// The jobs that have been sent to each slot. No I/O.
#pragma once

#include <deque>
#include <vector>

#include "dispatch/dispatcher.hpp"

namespace cordon {

// A queue's first job runs, and holds the grant for all, but each has its own memory. The others wait at the executor.
class SlotQueues {
 public:
  explicit SlotQueues(std::size_t slots) : queues_(slots) {}

  [[nodiscard]] std::size_t busy() const { return busy_; }
  // Zero for a holder.
  [[nodiscard]] std::size_t length(std::size_t slot) const { return slot < queues_.size() ? queues_[slot].size() : 0; }
  [[nodiscard]] PendingJob& first(std::size_t slot) { return queues_[slot].front(); }
  [[nodiscard]] const PendingJob& first(std::size_t slot) const { return queues_[slot].front(); }

  PendingJob& add(std::size_t slot, GrantedJob granted) {
    busy_ += length(slot) == 0 ? 1 : 0;
    return queues_[slot].emplace_back(PendingJob{std::move(granted)});
  }

  PendingJob take_first(std::size_t slot) {
    PendingJob pending = std::move(first(slot));
    queues_[slot].pop_front();
    if (length(slot) > 0) {
      std::swap(pending.granted.grant, first(slot).granted.grant);
      std::swap(pending.granted.grant.memory, first(slot).granted.grant.memory);
    }
    busy_ -= length(slot) == 0 ? 1 : 0;
    return pending;
  }

  GrantedJob take_last(std::size_t slot) {
    GrantedJob granted = std::move(queues_[slot].back().granted);
    queues_[slot].pop_back();
    busy_ -= length(slot) == 0 ? 1 : 0;
    return granted;
  }

 private:
  std::vector<std::deque<PendingJob>> queues_;
  std::size_t busy_ = 0;
};

}  // namespace cordon
