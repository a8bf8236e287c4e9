// Which nodes are up, which slots should have an executor started, and which are given up. No I/O.
#pragma once

#include <span>
#include <vector>

#include "model/node.hpp"
#include "protocol/facts.hpp"

namespace cordon {

class NodeHealth {
 public:
  // Slots are dealt to the nodes in turn, so that a short run uses them all too.
  explicit NodeHealth(std::span<const Node> nodes);

  [[nodiscard]] std::size_t node_of(std::size_t slot) const { return slots_[slot].node; }
  [[nodiscard]] bool may_start(std::size_t slot, Duration now) const;
  // Whether an executor there has greeted, and has not been lost since.
  [[nodiscard]] bool is_up(std::size_t node) const { return tallies_[node].greeted > 0; }
  // Whether every slot is given up.
  [[nodiscard]] bool is_hopeless() const;
  // A job that starts over avoids the nodes that it was lost on, for as long as another node is up.
  [[nodiscard]] bool suits(std::size_t slot, std::span<const std::size_t> lost_on) const;

  void on_start(std::size_t slot) { ++tallies_[node_of(slot)].starting; }
  void on_greeting(std::size_t slot);
  void on_end(std::size_t slot) { --tallies_[node_of(slot)].greeted; }
  // Returns whether the slot is given up. If its node has no executor left, all of that node's are.
  bool on_failed_start(std::size_t slot, bool may_recover, Duration now);

 private:
  struct Starts {
    std::size_t node = 0;
    int failed = 0;
    Duration not_before{};
  };
  struct Tally {
    std::size_t starting = 0;
    std::size_t greeted = 0;
  };

  std::span<const Node> nodes_;
  std::vector<Tally> tallies_;
  std::vector<Starts> slots_;
};

}  // namespace cordon
