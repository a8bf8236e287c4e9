// What has gone wrong with other machines, and how long the run has stood still for want of them. No I/O.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "executors/node_health.hpp"

namespace cordon {

class Outages {
 public:
  // `notice` is told of each node's first loss and first failure.
  Outages(const NodeHealth& nodes, std::function<void(std::string)> notice)
      : nodes_(nodes), notice_(std::move(notice)) {}

  // `what` is as in "executor on big stopped answering".
  void on_loss(std::size_t node, std::string_view what);
  void on_failure(std::size_t node, std::string_view name, std::string_view why);
  void on_ready() { is_starved_ = false; }
  void on_busy(Duration now) { last_busy_ = now; }

  [[nodiscard]] const std::string& last_failure() const { return last_failure_; }
  // For an idle run with jobs left: whether to stop waiting for another executor. Holds until `on_ready`.
  bool is_starved(Duration now);
  // True only once.
  bool has_waited_long(Duration now);

 private:
  const NodeHealth& nodes_;
  std::function<void(std::string)> notice_;
  std::set<std::size_t> lost_;
  std::set<std::size_t> failed_;
  std::string last_failure_;
  Duration last_busy_{};
  bool has_told_of_wait_ = false;
  bool is_starved_ = false;
};

}  // namespace cordon
