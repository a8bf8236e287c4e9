#include "dispatch/pool_dispatcher.hpp"

#include "executors/reply_collector.hpp"
#include "executors/requests.hpp"

namespace cordon {

constexpr std::chrono::seconds reply_timeout_after_kill{2};

Supervision& PoolDispatcher::supervision_of(Request& request) {
  auto* const run = std::get_if<Run>(&request);
  return run != nullptr ? run->supervision : std::get<List>(request).supervision;
}

Sandbox PoolDispatcher::sandbox_for(const Job& job) const {
  return sandbox_of(job.purpose == Job::Purpose::list ? entries[job.entry].overall_policy() : *job.policy, options);
}

void PoolDispatcher::send(std::size_t slot, GrantedJob granted, Request request) {
  PendingJob& pending = queues.add(slot, std::move(granted));
  auto* const run = std::get_if<Run>(&request);
  Supervision& supervision = supervision_of(request);
  pending.reply_timeout =
      reply_timeout_for(run != nullptr ? run->program : std::get<List>(request).program, supervision);
  if (FixtureTracker::SharedExecutor* const shared = fixtures.executor_of(pending.granted.job.entry)) {
    if (!shared->holder) shared->holder = pool.add_holder();
    supervision.sandbox = shared->sandbox;
  }
  prepare(slot, pending, request);
  pending.number = (run != nullptr ? run->number : std::get<List>(request).number) = ++requests_sent_;
  pool.send(slot, request);
  if (queues.length(slot) == 1) start_first(slot);
}

void PoolDispatcher::start_first(std::size_t slot) {
  PendingJob& pending = queues.first(slot);
  pending.started = now();
  pool.set_reply_timeout(slot, is_killing_ ? reply_timeout_after_kill : pending.reply_timeout);
  listener.on_job_started(slot, pending);
}

void PoolDispatcher::on_report(Executor& executor, Report report) {
  const std::size_t slot = executor.slot;
  if (queues.length(slot) == 0) throw ProtocolError("a message out of turn");
  PendingJob& pending = queues.first(slot);
  if (const auto* const answered = std::get_if<Answered>(&report)) {
    if (answered->request != pending.number || answered->reports != pending.reports) {
      pending.reply = JobReply(pending.reply.asked);
      throw ProtocolError("an answer from which a message is missing");
    }
    if (!pending.is_answered() && !is_cancelling_) throw ProtocolError("an empty answer");
    return finish_first(slot);
  }
  ++pending.reports;
  if (const auto* const output = std::get_if<Printed>(&report); output != nullptr && output->live) {
    listener.announce(event::CaseOutput{slot, output->stream, output->bytes});
  }
  const auto before = pending.reply.facts.latest;
  collect_report(pending.reply, std::move(report));
  const auto latest = pending.reply.facts.latest.value_or(0);
  if (latest == before.value_or(0)) return;
  if (before) pending.case_starts[latest] = now();
  listener.on_case_started(slot, pending, latest);
}

void PoolDispatcher::finish_first(std::size_t slot) {
  PendingJob pending = queues.take_first(slot);
  pool.set_reply_timeout(slot, {});
  const bool keeps_processes = pending.reply.facts.end.keeps_processes;
  review(slot, pending);
  listener.on_reply(slot, pending);
  return_executor(slot, pending.granted.job.entry, keeps_processes);
  if (queues.length(slot) > 0) start_first(slot);
  listener.on_finished(slot, std::move(pending.granted));
}

void PoolDispatcher::return_executor(std::size_t slot, std::size_t entry, bool keeps_processes) {
  if (const auto shared = fixtures.holder_of(entry)) return pool.exchange(slot, *shared);
  if (!keeps_processes) return;
  const std::size_t holder = pool.add_holder();
  pool.exchange(slot, holder);
  fixtures.hold(entry, holder);
}

void PoolDispatcher::fail_running_job(std::size_t slot, Ending ending, const std::string& what) {
  cut_off(queues.first(slot).reply, is_killing_ ? Ending::cancelled : ending, "its " + what);
  finish_first(slot);
}

void PoolDispatcher::hand_back_running_job(std::size_t slot) {
  GrantedJob granted = queues.take_first(slot).granted;
  pool.set_reply_timeout(slot, {});
  return_executor(slot, granted.job.entry, false);
  listener.on_lost(slot, std::move(granted));
}

void PoolDispatcher::take_back(std::size_t slot, std::size_t count) {
  if (count > queues.length(slot)) throw ProtocolError("a message out of turn");
  for (; count > 0; --count) {
    const GrantedJob last = queues.take_last(slot);
    if (queues.length(slot) == 0) pool.set_reply_timeout(slot, {});
    listener.on_withdrawn(slot, last);
  }
}

bool PoolDispatcher::discard_reply(JobReply& reply, std::string why) {
  if (reply.facts.was_cut_short()) return false;
  reply = JobReply(reply.asked);
  cut_off(reply, Ending::executor_lost, std::move(why));
  return true;
}

void PoolDispatcher::cancel(int signal) {
  is_cancelling_ = true;
  for (std::size_t slot = 0; slot < options.slots; ++slot) {
    if (queues.length(slot) > 0 && !listener.may_run(queues.first(slot).granted.job))
      pool.send(slot, Control{Control::Action::cancel, signal});
  }
}

void PoolDispatcher::kill_all() {
  is_cancelling_ = is_killing_ = true;
  for (std::size_t slot = 0; slot < options.slots; ++slot) {
    if (queues.length(slot) > 0) pool.send(slot, Control{Control::Action::kill});
    pool.set_reply_timeout(slot, reply_timeout_after_kill);
  }
}

}  // namespace cordon
