// Keeps an executor in each slot of other machines: starts them, pings them, and gives up on those that fail.
#pragma once

#include <set>
#include <unordered_map>

#include "dispatch/dispatcher.hpp"
#include "dispatch/remote/heartbeat.hpp"
#include "dispatch/remote/node_health.hpp"
#include "executors/executor_pool.hpp"

namespace cordon {

class RemoteExecutors {
 public:
  RemoteExecutors(const RunOptions& options, ExecutorPool& pool, DispatchListener& listener)
      : options_(options), pool_(pool), listener_(listener) {}

  // Executors are started before there is work for them, so that no job waits for a node that never answers.
  void start_missing();
  void drop_unstarted();
  // Asks for the slot's queued requests back.
  void withdraw(std::size_t slot) { ask(*pool_.in(slot), Control::Action::withdraw); }

  // Until its next answer, the executor is not ready.
  void probe(const Executor& executor);
  // Returns, for each withdrawal that this answers, how many requests came back. Throws ProtocolError.
  std::vector<std::size_t> take_answer(const Executor& executor, const Alive& alive);
  // Returns whether the executor had ever been ready.
  bool on_exit(const Executor& executor, const std::string& why);
  void on_tick();

  [[nodiscard]] bool is_ready(std::size_t slot) const;
  // The shortest seen, for a slot that has an executor.
  [[nodiscard]] Duration round_trip(std::size_t slot) const { return links_.at(pool_.in(slot)).heartbeat.round_trip(); }
  [[nodiscard]] std::uint32_t pings_sent(std::size_t slot) const {
    return pool_.in(slot) != nullptr ? links_.at(pool_.in(slot)).heartbeat.asked() : 0;
  }
  [[nodiscard]] const std::string& node_name(std::size_t home) const {
    return options_.nodes[health_.node_of(home)].name;
  }
  [[nodiscard]] const NodeHealth& health() const { return health_; }
  [[nodiscard]] const std::string& last_failure() const { return last_failure_; }

 private:
  struct Link {
    Heartbeat heartbeat;
    bool has_started = false;  // it has answered a ping; a greeting alone shows only that the launcher carries output
    bool is_probed = false;
  };

  void ask(const Executor& executor, Control::Action action);
  void note_failure(std::size_t home, std::string_view why);

  const RunOptions& options_;
  ExecutorPool& pool_;
  DispatchListener& listener_;
  NodeHealth health_{options_.nodes};
  std::unordered_map<const Executor*, Link> links_;
  std::set<std::size_t> failed_nodes_;
  std::string last_failure_;
};

}  // namespace cordon
