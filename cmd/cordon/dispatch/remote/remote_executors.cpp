#include "dispatch/remote/remote_executors.hpp"

#include <fmt/format.h>

namespace cordon {

void RemoteExecutors::start_missing() {
  for (std::size_t slot = 0; slot < options_.slots && !pool_.is_shutting_down(); ++slot) {
    if (pool_.in(slot) != nullptr || !health_.may_start(slot, pool_.now())) continue;
    const Node& node = options_.nodes[health_.node_of(slot)];
    health_.on_start(slot);
    try {
      links_[&pool_.start(slot, node, node.may_queue ? Duration::zero() : 2 * options_.node_timeout)] = {};
    } catch (const std::system_error& error) {
      health_.on_failed_start(slot, false, pool_.now());
      note_failure(slot, error.what());
    }
  }
}

void RemoteExecutors::drop_unstarted() {
  for (const auto& [executor, link] : links_) {
    if (!link.has_started) pool_.drop(*pool_.in(executor->slot), "was not needed");
  }
}

void RemoteExecutors::note_failure(std::size_t home, std::string_view why) {
  last_failure_ = fmt::format("could not start an executor on {}: {}", node_name(home), why);
  if (failed_nodes_.insert(health_.node_of(home)).second) listener_.add_notice(last_failure_);
}

void RemoteExecutors::ask(const Executor& executor, Control::Action action) {
  pool_.send(executor.slot, links_.at(&executor).heartbeat.ask(action, pool_.now()));
}

void RemoteExecutors::probe(const Executor& executor) {
  links_.at(&executor).is_probed = true;
  ask(executor, Control::Action::ping);
}

std::vector<std::size_t> RemoteExecutors::take_answer(const Executor& executor, const Alive& alive) {
  Link& link = links_.at(&executor);
  std::vector<std::size_t> withdrawals = link.heartbeat.take_answer(alive, pool_.now());
  if (link.heartbeat.is_all_answered()) link.is_probed = false;
  if (!std::exchange(link.has_started, true)) {
    health_.on_greeting(executor.home);
    listener_.announce(event::ExecutorStarted{executor.home, node_name(executor.home)});
    start_missing();
  }
  return withdrawals;
}

bool RemoteExecutors::on_exit(const Executor& executor, const std::string& why) {
  const std::size_t home = executor.home;
  if (!links_.extract(&executor).mapped().has_started) {
    if (!pool_.is_shutting_down() && health_.on_failed_start(home, executor.why_dropped.empty(), pool_.now()))
      note_failure(home, "it " + why);
    return false;
  }
  health_.on_end(home);
  listener_.announce(event::ExecutorStopped{home, node_name(home), executor.was_told_to_quit ? "" : why});
  if (executor.was_told_to_quit) return true;
  // The whole node may be gone, so its other executors get no new job before they have answered.
  for (const auto& [other, link] : links_) {
    if (other->has_greeted && health_.node_of(other->home) == health_.node_of(home)) probe(*other);
  }
  return true;
}

void RemoteExecutors::on_tick() {
  for (const auto& [executor, link] : links_) {
    if (!executor->has_greeted) continue;
    if (executor->silence > options_.node_timeout) pool_.drop(*pool_.in(executor->slot), "stopped answering");
    if (executor->silence % (options_.node_timeout / 4) < tick_interval) ask(*executor, Control::Action::ping);
  }
  start_missing();
}

bool RemoteExecutors::is_ready(std::size_t slot) const {
  const Executor* const executor = pool_.in(slot);
  return executor != nullptr && executor->has_greeted && executor->is_connected && !links_.at(executor).is_probed;
}

}  // namespace cordon
