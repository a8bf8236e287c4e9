#include "dispatch/remote/remote_dispatcher.hpp"

#include <fmt/format.h>

#include <utility>

namespace cordon {
namespace {

// A job that takes its executor down would do so for ever.
constexpr std::size_t most_failovers = 2;
// How long the run stands still before it borrows a fixture's executor, and before it says that it waits.
constexpr std::chrono::seconds wait_before_borrowing{3};
constexpr std::chrono::seconds wait_before_notice{10};

}  // namespace

bool RemoteDispatcher::handle_event() {
  if (!std::exchange(has_begun_, true)) executors_.start_missing();
  return PoolDispatcher::handle_event();
}

void RemoteDispatcher::shut_down() {
  PoolDispatcher::shut_down();
  executors_.drop_unstarted();
}

// A fixture's entry brings the executor that its fixture has. While that is lent out, the entry waits.
bool RemoteDispatcher::has_executor_for(std::size_t slot, const Job& job) const {
  const auto holder = fixtures.holder_of(job.entry);
  if (holder && holder == lender_) return false;
  return ((holder && pool.in(*holder) != nullptr) || executors_.is_ready(slot)) &&
         executors_.health().suits(slot, job.lost_on);
}

// A fixture may hold the only executor that there is room for, and wait for a job that is not its own. Only the last
// slot borrows, so that every other has had its chance.
std::optional<std::size_t> RemoteDispatcher::spare_holder(std::size_t slot) const {
  if (!is_last(slot) || queues.busy() > queues.length(slot)) return std::nullopt;
  if (!is_borrowing_ && awaits_executors() && now() - last_busy_ <= wait_before_borrowing) return std::nullopt;
  for (const std::size_t holder : fixtures.open_holders()) {
    if (executors_.is_ready(holder)) return holder;
  }
  return std::nullopt;
}

std::optional<JobFilter> RemoteDispatcher::vacancy(std::size_t slot) const {
  if (!has_fixtures_ && !executors_.is_ready(slot)) return std::nullopt;
  return [this, slot, may_borrow = spare_holder(slot).has_value()](const Job& job) {
    const Entry& entry = entries[job.entry];
    return has_executor_for(slot, job) || (may_borrow && !entry.has_fixtures() && entry.program.setup.empty());
  };
}

std::optional<JobFilter> RemoteDispatcher::room_in_queue(std::size_t slot) const {
  const auto shares = [this](const Job& job) { return may_share_grant(job, entries[job.entry], options.slots); };
  if (slots_[slot].is_withdrawing || (lender_ && is_last(slot)) || !executors_.is_ready(slot) ||
      queues.length(slot) >= depth_.for_round_trip(executors_.round_trip(slot)) ||
      !shares(queues.first(slot).granted.job)) {
    return std::nullopt;
  }
  return [this, slot, shares](const Job& job) { return shares(job) && sandbox_for(job) == slots_[slot].sandbox; };
}

const std::vector<ExpectedBuild>& RemoteDispatcher::expected_builds(const Job& job, const Program& program) {
  if (job.purpose == Job::Purpose::list && entries[job.entry].may_be_built_by_earlier_entry()) builds_.forget();
  const auto [known, is_new] = expected_builds_.try_emplace(job.entry);
  if (is_new) known->second = builds_.to_expect(program);
  return known->second;
}

void RemoteDispatcher::prepare(std::size_t slot, PendingJob& pending, Request& request) {
  const Job& job = pending.granted.job;
  const auto* const run = std::get_if<Run>(&request);
  Supervision& supervision = supervision_of(request);
  supervision.builds = expected_builds(job, run != nullptr ? run->program : std::get<List>(request).program);
  supervision.processors.clear();  // they are this machine's
  if (queues.length(slot) == 1) choose_executor(slot, pending, request);
  pending.pings_before = executors_.pings_sent(slot);
}

void RemoteDispatcher::choose_executor(std::size_t slot, PendingJob& pending, Request& request) {
  const Job& job = pending.granted.job;
  const auto* const run = std::get_if<Run>(&request);
  Supervision& supervision = supervision_of(request);
  BusySlot& busy = slots_[slot] = {.sandbox = supervision.sandbox};
  if (fixtures.holder_of(job.entry)) {
    join_fixture(slot, pending, supervision);
  } else if (!has_executor_for(slot, job) && is_last(slot) && (lender_ = spare_holder(slot))) {
    pool.exchange(slot, *lender_);
    is_borrowing_ = true;
  }
  if (run != nullptr && supervision.keep_processes) busy.setup = *run;
}

// A fixture that has no executor takes the slot's own, which first runs the set-ups that the fixture has had.
void RemoteDispatcher::join_fixture(std::size_t slot, PendingJob& pending, Supervision& supervision) {
  const FixtureTracker::SharedExecutor& shared = *fixtures.executor_of(pending.granted.job.entry);
  supervision.fixture_folder = shared.folder;
  if (pool.in(*shared.holder) != nullptr) return pool.exchange(slot, *shared.holder);
  std::vector<FixtureSetup>& setups = setups_[*shared.holder];
  supervision.renews_fixture_folder = setups.empty() && !pending.granted.job.lost_on.empty();
  for (FixtureSetup& setup : setups) {
    setup.request.supervision.renews_fixture_folder = &setup == setups.data();
    pool.send(slot, setup.request);
    slots_[slot].replay.unanswered.push_back(setup);
    pending.reply_timeout = {};
  }
}

void RemoteDispatcher::on_report(Executor& executor, Report report) {
  const std::size_t slot = executor.slot;
  if (const auto* const alive = std::get_if<Alive>(&report)) {
    const bool was_ready = executors_.is_ready(slot);
    for (const std::size_t count : executors_.take_answer(executor, *alive)) {
      if (slot < options.slots) slots_[slot].is_withdrawing = false;
      take_back(slot, count);
    }
    if (alive->is_idle && queues.length(slot) > 0 && queues.first(slot).pings_before < alive->question)
      return pool.drop(executor, "is idle, so a message to or from it was lost");
    is_borrowing_ &= was_ready || !executors_.is_ready(slot);
    listener.on_vacancy();
  } else if (queues.length(slot) == 0 || !slots_[slot].replay.take(report)) {
    PoolDispatcher::on_report(executor, std::move(report));
  }
}

void RemoteDispatcher::review(std::size_t slot, PendingJob& pending) {
  ProcessEnded& end = pending.reply.facts.end;
  BusySlot& busy = slots_[slot];
  depth_.note_job_length(end.duration);
  if (busy.replay.has_failed) {
    if (discard_reply(pending.reply, "its fixture's executor was lost, and the set-up failed on the next"))
      pool.send(slot, Control{Control::Action::quit});
  } else if (busy.setup && !pending.reply.facts.was_cut_short()) {
    remember_setup(setups_[*fixtures.holder_of(pending.granted.job.entry)], std::move(*busy.setup), end);
  }
  if (end.ending == Ending::not_spawned && !end.detail.empty()) {
    const std::size_t home = pool.in(slot) != nullptr ? pool.in(slot)->home : slot;
    end.detail = fmt::format("on {}: {}", executors_.node_name(home), end.detail);
  }
}

void RemoteDispatcher::return_executor(std::size_t slot, std::size_t entry, bool keeps_processes) {
  if (lender_ && is_last(slot)) return pool.exchange(slot, *std::exchange(lender_, std::nullopt));
  PoolDispatcher::return_executor(slot, entry, keeps_processes);
}

void RemoteDispatcher::on_exit(Executor& executor, Ending ending, const std::string& why) {
  const bool had_started = executors_.on_exit(executor, why);
  if (pool.is_shutting_down()) return;
  if (queues.length(executor.slot) > 0) fail_over(executor, ending, why);
  if (had_started) executors_.start_missing();
  listener.on_vacancy();
}

void RemoteDispatcher::fail_over(const Executor& executor, Ending ending, const std::string& why) {
  const std::size_t slot = executor.slot;
  slots_[slot].is_withdrawing = false;
  take_back(slot, queues.length(slot) - 1);
  const std::string what = fmt::format("executor on {} {}", executors_.node_name(executor.home), why);
  PendingJob& pending = queues.first(slot);
  // Only the end of an answer proves that none of it was lost.
  if (pending.is_answered()) pending.reply = JobReply(pending.reply.asked);
  Job& job = pending.granted.job;
  if (!listener.may_run(job) || job.runs_alone() || job.lost_on.size() >= most_failovers) {
    return fail_running_job(slot, ending, what);
  }
  const std::size_t node = executors_.health().node_of(executor.home);
  if (lost_nodes_.insert(node).second) listener.add_notice(fmt::format("an {}; its cases start over", what));
  job.lost_on.push_back(node);
  hand_back_running_job(slot);
}

void RemoteDispatcher::on_tick() {
  executors_.on_tick();
  // Jobs that wait behind a slow one are called back once another slot could take them.
  bool has_idle_slot = false;
  for (std::size_t slot = 0; slot < options.slots; ++slot)
    has_idle_slot |= queues.length(slot) == 0 && executors_.is_ready(slot);
  for (std::size_t slot = 0; slot < options.slots && has_idle_slot; ++slot) {
    if (queues.length(slot) > 1 && now() - queues.first(slot).started > 2 * executors_.round_trip(slot) &&
        !std::exchange(slots_[slot].is_withdrawing, true)) {
      executors_.withdraw(slot);
    }
  }
  if (queues.busy() > 0 || pool.is_shutting_down()) last_busy_ = now();
  if (now() - last_busy_ > wait_before_notice && !std::exchange(has_told_of_wait_, true))
    listener.announce(event::Notice{"waiting for an executor to start"});
  listener.on_tick();
}

}  // namespace cordon
