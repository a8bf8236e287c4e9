// Jobs that wait for an executor on another machine, and keep their grants meanwhile. No I/O.
#pragma once

#include <list>
#include <optional>

#include "executors/node_health.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

class Moves {
 public:
  explicit Moves(const NodeHealth& nodes) : nodes_(nodes) {}

  // A job that takes its executor down would do so for ever.
  [[nodiscard]] static bool may_move(const Job& job) { return job.lost_on.size() < 2; }
  [[nodiscard]] bool is_empty() const { return waiting_.empty(); }

  void add(GrantedJob granted) { waiting_.push_back(std::move(granted)); }
  // The first that suits. A job avoids the nodes that it has lost, while another is up.
  std::optional<GrantedJob> take(std::size_t slot, const JobFilter& suits);

 private:
  const NodeHealth& nodes_;
  std::list<GrantedJob> waiting_;
};

}  // namespace cordon
