#include "schedule/investigations.hpp"

#include <utility>

namespace cordon {
namespace {

// Running it alone could tell nothing new, or would take the whole timeout again.
bool stands_without_rerun(const Verdict& verdict) {
  return verdict.cause == Cause::cancelled || verdict.cause == Cause::timeout || verdict.cause == Cause::spawn ||
         verdict.cause == Cause::executor_lost;
}

}  // namespace

// A tolerated failure accounts for a bad exit status, and so could hide another case's fault at the exit.
void Investigations::take_whole(EndedJob ended, AttemptsByCase attempts, const Judgement& judgement,
                                const std::set<std::uint32_t>& excused) {
  if (excused.empty() || attempts.size() == 1) return settle_(std::move(ended), std::move(attempts));
  const std::size_t entry = ended.job.entry;
  std::vector<std::uint32_t> others;
  bool is_settled = judgement.ended_cleanly;
  for (const auto& [index, attempt] : attempts) {
    if (excused.contains(index)) continue;
    is_settled |= is_bad(attempt.verdict.status);
    if (store_.at(entry, index).availability == Availability::runnable) others.push_back(index);
  }
  if (is_settled || others.empty()) return settle_(std::move(ended), std::move(attempts));
  const auto investigation = std::make_shared<Investigation>(Investigation{std::move(ended), std::move(attempts)});
  schedule_probes(investigation, investigation->bisection.begin(std::move(others), std::nullopt));
}

void Investigations::take_batch(EndedJob ended, Judgement judgement, const std::set<std::uint32_t>& excused) {
  const auto investigation = std::make_shared<Investigation>(Investigation{std::move(ended)});
  const Job& job = investigation->ended.job;
  std::optional<Attempt> exit_fault;
  if (judgement.before_exit) {
    Attempt& blamed = *judgement.attempts[judgement.blamed];
    exit_fault = blamed;
    blamed.verdict = *judgement.before_exit;
    blamed.stacks = {};
  }
  std::vector<std::uint32_t> cut_off;
  std::vector<std::uint32_t> ended_well;
  bool was_cancelled = false;
  bool may_be_excused = !excused.empty();
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    const std::uint32_t index = job.cases[place];
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) {
      scheduler_.add(job.with_cases({index}));
    } else if (attempt->verdict.status == Status::blocked) {
      cut_off.push_back(index);
    } else if (!is_bad(attempt->verdict.status)) {
      if (!excused.contains(index) || (exit_fault && place == judgement.blamed)) ended_well.push_back(index);
      investigation->attempts.emplace_hint(investigation->attempts.end(), index, std::move(*attempt));
    } else if (stands_without_rerun(attempt->verdict) || (place == judgement.blamed && judgement.died_in_first)) {
      was_cancelled |= attempt->verdict.cause == Cause::cancelled;
      may_be_excused |= job.policy->retries > 0;
      settle_(investigation->ended, {{index, std::move(*attempt)}});
    } else {
      suspects_[{job.entry, index}] = {std::move(*attempt), investigation};
      ++investigation->awaited;
      scheduler_.add_first(job.with_cases({index}, Job::Purpose::confirm));
    }
  }
  if (!cut_off.empty()) scheduler_.add(job.with_cases(std::move(cut_off)));

  // A crash skips the global teardown and the checks at exit, and a failure's exit status hides theirs. That matters
  // where the program has such checks, or where the run could still pass.
  const bool may_hide_fault =
      !judgement.ended_cleanly && !was_cancelled && (store_.of(job.entry).recognised.checks_at_exit || may_be_excused);
  if (ended_well.empty() || (!exit_fault && !may_hide_fault)) return close(*investigation);
  // Unless they were the whole batch, the fault may belong to a case that now runs alone. And a tolerated case would
  // excuse it.
  if (ended_well.size() < job.cases.size() || !excused.empty()) exit_fault.reset();
  schedule_probes(investigation, investigation->bisection.begin(std::move(ended_well), std::move(exit_fault)));
}

void Investigations::schedule_probes(const std::shared_ptr<Investigation>& investigation,
                                     std::vector<BatchBisection::Probe> probes) {
  for (BatchBisection::Probe& probe : probes) {
    Job job = investigation->ended.job.with_cases(std::move(probe.cases), Job::Purpose::bisect);
    job.probe = ++probes_made_;
    probes_[job.probe] = {investigation, probe.number};
    scheduler_.add_first(std::move(job));
  }
  if (investigation->bisection.is_finished()) close(*investigation);
}

void Investigations::take_probe(const Job& job, Judgement judgement, Finality finality) {
  const auto [investigation, number] = probes_.extract(job.probe).mapped();
  investigation->ended.finality = finality;
  std::optional<Attempt>& last = judgement.attempts[judgement.blamed];
  const bool speaks_for_process =
      judgement.before_exit || last->verdict.cause == Cause::pattern || last->verdict.stage == Stage::teardown;
  std::optional<Attempt> fault =
      speaks_for_process && is_bad(last->verdict.status) && last->verdict.cause != Cause::cancelled ? std::move(last)
                                                                                                    : std::nullopt;
  schedule_probes(investigation, investigation->bisection.report(number, std::move(fault)));
}

void Investigations::close(Investigation& investigation) {
  if (--investigation.awaited > 0) return;
  for (auto& [index, attempt] : investigation.bisection.culprits()) {
    if (investigation.ended.job.policy->keeps_cases_together()) {
      investigation.attempts[index] = std::move(attempt);
    } else {
      investigation.attempts.erase(index);
      settle_(investigation.ended, {{index, std::move(attempt)}});
    }
  }
  settle_(investigation.ended, std::move(investigation.attempts));
}

void Investigations::take_confirmation(const EndedJob& ended, Attempt alone) {
  const Job& job = ended.job;
  const std::uint32_t index = job.cases.front();
  auto [in_batch, investigation] = std::move(suspects_.extract({job.entry, index}).mapped());
  investigation->ended.finality = ended.finality;
  close(*investigation);
  if (alone.verdict.cause == Cause::cancelled) return settle_(ended, {{index, std::move(in_batch)}});
  if (is_bad(alone.verdict.status)) {
    store_.add_uncounted(job.entry, index, std::move(in_batch), Check::none);
    return settle_(ended, {{index, std::move(alone)}});
  }
  Verdict& verdict = in_batch.verdict;
  verdict = verdict.restated(Cause::order_dependent, verdict.stage, "it goes wrong in a batch, but not alone\n");
  store_.add_attempt(job.entry, index, std::move(in_batch));
  settle_(ended, {{index, std::move(alone)}});
}

void Investigations::give_up(Finality finality) {
  for (auto& [place, suspect] : std::exchange(suspects_, {})) {
    store_.add_attempt(place.first, place.second, std::move(suspect.in_batch));
    suspect.investigation->ended.finality = finality;
    close(*suspect.investigation);
  }
  std::set<Investigation*> closed;
  for (const auto& [probe, place] : probes_) {
    place.first->ended.finality = finality;
    if (closed.insert(place.first.get()).second) close(*place.first);
  }
  probes_.clear();
}

}  // namespace cordon
