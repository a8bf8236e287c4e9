#include "run/follow_up.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "run/expectations.hpp"

namespace cordon {
namespace {

Job with_cases(const Job& job, std::vector<std::uint32_t> cases, Job::Purpose purpose = Job::Purpose::run) {
  Job next{purpose, job.entry, job.policy, std::move(cases), job.rounds_done, job.retries_done};
  next.memory = job.memory;
  return next;
}

// Running it alone could tell nothing new, or would take the whole timeout again.
bool stands_without_rerun(const Verdict& verdict) {
  return verdict.cause == Cause::cancelled || verdict.cause == Cause::timeout || verdict.cause == Cause::spawn ||
         verdict.cause == Cause::executor_lost;
}

}  // namespace

void FollowUp::take(const Job& job, Judgement judgement, std::vector<std::string> found) {
  if (job.purpose == Job::Purpose::narrow) return take_probe(job, std::move(judgement));
  if (ledger_.page(job.entry).is_self_listing()) return take_self_listed(job, std::move(judgement), std::move(found));
  judgement.attempts.resize(job.cases.size());
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt || !ledger_.at(job.entry, job.cases[place]).policy->expects_failure) continue;
    apply_expected_failure(attempt->verdict);
  }
  if (job.purpose == Job::Purpose::confirm) {
    Suspect suspect = std::move(suspects_.extract({job.entry, job.cases.front()}).mapped());
    close_inquiry(*suspect.inquiry);
    return take_confirmation(job, std::move(suspect.in_batch), std::move(*judgement.attempts.front()));
  }
  const bool is_batch = job.policy->isolation == Isolation::batch && !job.policy->judges_whole_process();
  if (is_batch && job.cases.size() > 1) return take_batch(job, std::move(judgement));

  Attempts attempts;
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    if (judgement.attempts[place]) {
      attempts.emplace(job.cases[place], std::move(*judgement.attempts[place]));
    } else {
      schedule_.add(with_cases(job, {job.cases[place]}));
    }
  }
  settle(job, std::move(attempts));
}

void FollowUp::take_self_listed(const Job& job, Judgement judgement, std::vector<std::string> found) {
  const bool is_file_alone = found.empty();
  ledger_.enter_found(job.entry, std::move(found));
  Attempts attempts;
  for (std::uint32_t index = 0; index < judgement.attempts.size(); ++index) {
    Attempt attempt = std::move(judgement.attempts[index]).value_or(Attempt{{Status::unresolved, Cause::protocol}});
    const bool is_file = index == 0;
    if (ledger_.at(job.entry, index).policy->expects_failure && (!is_file || is_file_alone)) {
      apply_expected_failure(attempt.verdict);
    }
    const Status status = attempt.verdict.status;
    // These speak of the process, so no filter may hide them.
    const bool is_about_process = attempt.verdict.cause == Cause::exit_code || attempt.verdict.has_sanitizer_report;
    if (status == Status::unresolved || is_about_process ||
        (is_file && (is_file_alone || is_bad(status) || !attempt.reported.empty())))
      ledger_.reveal(job.entry, index);
    attempts.emplace(index, std::move(attempt));
  }
  settle(job, std::move(attempts));
}

void FollowUp::settle(Job job, Attempts attempts) {
  const Policy& policy = *job.policy;
  const bool retries =
      job.retries_done < policy.retries && std::any_of(attempts.begin(), attempts.end(), [&](const auto& one) {
        return !ledger_.at(job.entry, one.first).hidden && is_worth_retrying(one.second.verdict, policy);
      });
  bool has_failed = false;
  std::vector<std::uint32_t> cases;
  for (auto& [index, attempt] : attempts) {
    cases.push_back(index);
    ledger_.enter_attempt(job.entry, index, std::move(attempt));
    Ledger::Case& one = ledger_.at(job.entry, index);
    if (!retries) one.tally.end_round(one.result);
    has_failed |= is_bad(one.result.status()) && !one.hidden;
  }
  job.retries_done = retries ? job.retries_done + 1 : 0;
  job.rounds_done += retries ? 0 : 1;
  const bool stops_early = has_failed && (policy.repeats_until_failure || fail_fast_);
  const bool is_self_listing = ledger_.page(job.entry).is_self_listing();
  if (!cases.empty() && (retries || (job.rounds_done < policy.repeat && !stops_early))) {
    return schedule_.add_first(with_cases(job, is_self_listing ? job.cases : cases));
  }
  for (const std::uint32_t index : cases) ledger_.conclude(job.entry, index);
  // An earlier attempt may have found more.
  const std::size_t known = is_self_listing ? ledger_.page(job.entry).cases.size() : 0;
  for (std::uint32_t index = 0; index < known; ++index) ledger_.conclude(job.entry, index);
}

void FollowUp::take_batch(const Job& job, Judgement judgement) {
  std::optional<Attempt> exit_fault;
  if (judgement.before_exit) {
    Attempt& speaker = *judgement.attempts[judgement.speaker];
    exit_fault = speaker;
    speaker.verdict = *judgement.before_exit;
    speaker.stacks.clear();
  }
  const auto inquiry = std::make_shared<Inquiry>(Inquiry{job});
  std::vector<std::uint32_t> cut_off;
  std::vector<std::uint32_t> ended_well;
  bool was_cancelled = false;
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    const std::uint32_t index = job.cases[place];
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) {
      schedule_.add(with_cases(job, {index}));
    } else if (attempt->verdict.status == Status::blocked) {
      cut_off.push_back(index);
    } else if (!is_bad(attempt->verdict.status)) {
      ended_well.push_back(index);
      inquiry->attempts.emplace_hint(inquiry->attempts.end(), index, std::move(*attempt));
    } else if (stands_without_rerun(attempt->verdict) || (place == judgement.speaker && judgement.died_in_first)) {
      was_cancelled |= attempt->verdict.cause == Cause::cancelled;
      settle(job, {{index, std::move(*attempt)}});
    } else {
      suspects_[{job.entry, index}] = {std::move(*attempt), inquiry};
      ++inquiry->awaited;
      schedule_.add_first(with_cases(job, {index}, Job::Purpose::confirm));
    }
  }
  if (!cut_off.empty()) schedule_.add(with_cases(job, std::move(cut_off)));

  // A crash skips the checks at exit, and a failure's exit status hides theirs.
  const bool may_hide_fault =
      !judgement.ended_cleanly && ledger_.page(job.entry).recognised.checks_at_exit && !was_cancelled;
  if (ended_well.empty() || (!exit_fault && !may_hide_fault)) return close_inquiry(*inquiry);
  // Unless they were the whole batch, the fault may belong to a case that now runs alone.
  if (ended_well.size() < job.cases.size()) exit_fault.reset();
  schedule_probes(inquiry, inquiry->narrowing.begin(std::move(ended_well), std::move(exit_fault)));
}

void FollowUp::schedule_probes(const std::shared_ptr<Inquiry>& inquiry, std::vector<Narrowing::Probe> probes) {
  for (Narrowing::Probe& probe : probes) {
    Job job = with_cases(inquiry->job, std::move(probe.cases), Job::Purpose::narrow);
    job.probe = ++probes_made_;
    probes_[job.probe] = {inquiry, probe.number};
    schedule_.add_first(std::move(job));
  }
  if (inquiry->narrowing.is_finished()) close_inquiry(*inquiry);
}

void FollowUp::take_probe(const Job& job, Judgement judgement) {
  const auto [inquiry, number] = probes_.extract(job.probe).mapped();
  std::optional<Attempt> fault =
      judgement.before_exit ? std::move(judgement.attempts[judgement.speaker]) : std::nullopt;
  schedule_probes(inquiry, inquiry->narrowing.report(number, std::move(fault)));
}

void FollowUp::close_inquiry(Inquiry& inquiry) {
  if (--inquiry.awaited > 0) return;
  for (auto& [index, attempt] : inquiry.narrowing.culprits()) {
    inquiry.attempts.erase(index);
    settle(inquiry.job, {{index, std::move(attempt)}});
  }
  settle(inquiry.job, std::move(inquiry.attempts));
}

void FollowUp::take_confirmation(const Job& job, Attempt in_batch, Attempt alone) {
  const std::uint32_t index = job.cases.front();

  if (alone.verdict.cause == Cause::cancelled) return settle(job, {{index, std::move(in_batch)}});
  if (is_bad(alone.verdict.status)) {
    ledger_.at(job.entry, index).result.attempts.push_back(std::move(in_batch));
    return settle(job, {{index, std::move(alone)}});
  }
  Verdict& verdict = in_batch.verdict;
  verdict = {Status::unresolved, Cause::order_dependent, verdict.stage,
             "it goes wrong in a batch, but not alone\n" + verdict.message};
  ledger_.enter_attempt(job.entry, index, std::move(in_batch));
  settle(job, {{index, std::move(alone)}});
}

void FollowUp::give_up() {
  for (auto& [place, suspect] : std::exchange(suspects_, {})) {
    ledger_.enter_attempt(place.first, place.second, std::move(suspect.in_batch));
    close_inquiry(*suspect.inquiry);
  }
  std::set<Inquiry*> closed;
  for (const auto& [probe, place] : probes_) {
    if (closed.insert(place.first.get()).second) close_inquiry(*place.first);
  }
  probes_.clear();
}

}  // namespace cordon
