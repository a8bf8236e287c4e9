#include "dispatch/slot_queues.hpp"

#include <utility>

#include "executors/requests.hpp"

namespace cordon {

const std::vector<ExpectedBuild>& SlotQueues::builds_for(const Job& job, const Program& program) {
  const Entry& entry = entries_[job.entry];
  // An earlier entry may have built it.
  if (job.purpose == Job::Purpose::list && (!entry.after.empty() || entry.rules.may_be_built_during_run))
    builds_.forget();
  const auto [known, is_new] = expected_builds_.try_emplace(job.entry);
  if (is_new) known->second = builds_.to_expect(program);
  return known->second;
}

PendingJob& SlotQueues::add(std::size_t slot, GrantedJob granted, const Program& program, Supervision& supervision) {
  busy_ += depth(slot) == 0 ? 1 : 0;
  JobReply answer(std::max<std::size_t>(granted.job.cases.size(), 1));
  PendingJob& work = lanes_[slot].works.emplace_back(PendingJob{std::move(granted), std::move(answer)});
  if (options_.is_remote()) supervision.builds = builds_for(work.granted.job, program);
  work.patience = patience_for(program, supervision);
  if (FixtureTracker::SharedExecutor* const shared = fixtures_.executor_of(work.granted.job.entry)) {
    borrow_executor(slot, *shared, work, supervision);
    supervision.sandbox = shared->sandbox;
    if (options_.is_remote()) supervision.fixture_folder = shared->folder;
  }
  work.sandbox = supervision.sandbox;
  return work;
}

void SlotQueues::send(std::size_t slot, GrantedJob granted, List request) {
  add(slot, std::move(granted), request.program, request.supervision);
  pool_.send(slot, std::move(request));
}

void SlotQueues::send(std::size_t slot, GrantedJob granted, Run request) {
  PendingJob& work = add(slot, std::move(granted), request.program, request.supervision);
  if (options_.is_remote() && request.supervision.keep_processes) work.setup = request;
  work.number = request.number = ++requests_made_;
  pool_.send(slot, std::move(request));
}

// On another machine, a fixture that has no executor takes the slot's own, which is known to be there.
void SlotQueues::borrow_executor(std::size_t slot, FixtureTracker::SharedExecutor& shared, PendingJob& work,
                                 Supervision& supervision) {
  if (!shared.holder) shared.holder = pool_.add_holder();
  if (!options_.is_remote() || pool_.has_executor(*shared.holder)) return pool_.exchange(slot, *shared.holder);
  supervision.renews_fixture_folder = shared.setups.empty() && !work.granted.job.lost_on.empty();
  for (FixtureTracker::Setup& setup : shared.setups) {
    setup.request.supervision.renews_fixture_folder = &setup == shared.setups.data();
    setup.request.supervision.keep_files = false;
    pool_.send(slot, setup.request);
    work.setups_ahead.push_back(setup);
    work.patience = {};
  }
}

bool SlotQueues::takes(std::size_t slot, const Report& report) {
  PendingJob& work = first(slot);
  if (work.setups_ahead.empty()) return false;
  if (const auto* const end = std::get_if<ProcessEnded>(&report)) {
    const bool has_ended = end->ending == Ending::exited || end->ending == Ending::dismissed;
    const FixtureTracker::Setup& before = work.setups_ahead.front();
    work.lacks_fixture |= !has_ended || end->exit_status != before.exit_status || end->matched != before.matched;
  }
  if (std::holds_alternative<Done>(report)) work.setups_ahead.pop_front();
  return true;
}

void SlotQueues::note_fixture(std::size_t slot, PendingJob& work) {
  const ProcessEnded& end = work.answer.facts.end;
  if (end.ending == Ending::cancelled || end.ending == Ending::executor_lost) return;
  const auto discard_answer = [&](std::string why) {
    work.answer = JobReply(work.answer.asked);
    cut_off(work.answer, Ending::executor_lost, std::move(why));
  };
  if (work.lacks_fixture) {
    discard_answer("its fixture's executor was lost, and the set-up failed on the next");
    pool_.send(slot, Control{Control::Action::quit});
  } else if (work.granted.job.purpose != Job::Purpose::list && fixtures_.has_lost_fixture(work.granted.job.entry)) {
    discard_answer("the executor that held its fixture was lost");
  } else if (work.setup) {
    std::vector<FixtureTracker::Setup>& setups = fixtures_.executor_of(work.granted.job.entry)->setups;
    std::erase_if(setups, [&](const FixtureTracker::Setup& earlier_attempt) {
      return earlier_attempt.request.program == work.setup->program &&
             earlier_attempt.request.cases == work.setup->cases;
    });
    setups.push_back({std::move(*work.setup), end.exit_status, end.matched});
  }
}

std::optional<std::size_t> SlotQueues::borrow_spare(std::size_t slot) {
  for (const std::size_t holder : fixtures_.open_holders()) {
    if (!pool_.is_ready(holder)) continue;
    pool_.exchange(slot, holder);
    return holder;
  }
  return std::nullopt;
}

void SlotQueues::return_executor(std::size_t slot, const PendingJob& work, bool keeps_processes) {
  const std::size_t entry = work.granted.job.entry;
  if (work.lender) return pool_.exchange(slot, *work.lender);
  if (const auto shared = fixtures_.holder_of(entry)) return pool_.exchange(slot, *shared);
  if (!keeps_processes) return;
  const std::size_t holder = pool_.add_holder();
  pool_.exchange(slot, holder);
  fixtures_.hold(entry, holder);
}

PendingJob SlotQueues::take_first(std::size_t slot) {
  std::deque<PendingJob>& works = lanes_[slot].works;
  PendingJob work = std::move(works.front());
  works.pop_front();
  if (!works.empty()) std::swap(work.granted.grant, works.front().granted.grant);
  if (works.empty()) end_withdrawal(slot);
  busy_ -= works.empty() ? 1 : 0;
  return work;
}

PendingJob SlotQueues::take_last(std::size_t slot) {
  std::deque<PendingJob>& works = lanes_[slot].works;
  PendingJob work = std::move(works.back());
  works.pop_back();
  busy_ -= works.empty() ? 1 : 0;
  return work;
}

void SlotQueues::withdraw(std::size_t slot) {
  if (!std::exchange(lanes_[slot].is_withdrawing, true)) pool_.send(slot, Control{Control::Action::withdraw});
}

}  // namespace cordon
