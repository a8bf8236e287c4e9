#include "schedule/reruns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "verdict/expectations.hpp"

namespace cordon {
namespace {

Job with_cases(const Job& job, std::vector<std::uint32_t> cases, Job::Purpose purpose = Job::Purpose::run) {
  Job next{purpose, job.entry, job.policy, std::move(cases), job.rounds_done, job.retries_done};
  next.memory = job.memory;
  next.restarts = job.restarts;
  return next;
}

// A whole program goes on after a crash or a hang until its new processes have taken this many timeouts in all, or
// until this many in a row have ended before any case began.
constexpr int timeouts_for_restarts = 3;
constexpr std::uint32_t most_fruitless_restarts = 20;

Restarts with_process(Restarts restarts, const Judgement& judgement) {
  if (restarts.count > 0) restarts.time += judgement.length;
  restarts.fruitless = judgement.any_began ? 0 : restarts.fruitless + 1;
  return restarts;
}

bool is_cut_off(const Verdict& verdict) {
  return verdict.status == Status::blocked && verdict.cause != Cause::cancelled && verdict.cause != Cause::spawn;
}

// What a framework says of the remaining cases when `main` has told it to stop at the first failure.
bool may_be_passed_over(const Verdict& verdict) {
  return verdict.status == Status::skipped ? verdict.message.empty() : verdict.was_not_run;
}

// Such cases get a process of their own.
void forget_passed_over(Judgement& judgement) {
  for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (attempt && may_be_passed_over(attempt->verdict) && !(judgement.before_exit && place == judgement.speaker))
      attempt.reset();
  }
}

// Running it alone could tell nothing new, or would take the whole timeout again.
bool stands_without_rerun(const Verdict& verdict) {
  return verdict.cause == Cause::cancelled || verdict.cause == Cause::timeout || verdict.cause == Cause::spawn ||
         verdict.cause == Cause::executor_lost;
}

}  // namespace

std::optional<std::string> Reruns::take(const Job& job, Judgement judgement,
                                        std::span<const std::optional<std::uint32_t>> cases, Finality finality) {
  if (job.purpose == Job::Purpose::narrow) {
    take_probe(job, std::move(judgement), finality);
    return std::nullopt;
  }
  const bool is_self_listing = store_.of(job.entry).is_self_listing();
  const bool has_failure = std::ranges::any_of(
      judgement.attempts, [](const auto& attempt) { return attempt && attempt->verdict.status == Status::failed; });
  std::set<std::uint32_t> excused;
  for (std::size_t place = 0; place < cases.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (is_self_listing && !attempt) attempt = Attempt{{Status::unresolved, Cause::protocol}};
    // What is expected of the points is not expected of their file.
    if (!attempt || !cases[place] || (is_self_listing && place == 0 && cases.size() > 1)) continue;
    const CaseRecord& one = store_.at(job.entry, *cases[place]);
    if (one.is_tolerated() && is_bad(attempt->verdict.status)) excused.insert(*cases[place]);
    if (!one.policy->expects_failure) continue;
    apply_expected_failure(attempt->verdict);
    if (place == judgement.speaker && judgement.before_exit) apply_expected_failure(*judgement.before_exit);
  }
  EndedJob ended{job,
                 {},
                 judgement.interference,
                 with_process(job.restarts, judgement),
                 std::move(judgement.server_case),
                 judgement.length,
                 finality};
  const bool is_batch = job.policy->isolation == Isolation::batch && !job.policy->judges_whole_process();
  const bool shares_process = job.purpose == Job::Purpose::run && job.cases.size() > 1;
  if (shares_process && !is_self_listing && has_failure && (is_batch || !excused.empty()))
    forget_passed_over(judgement);
  if (shares_process && is_batch) {
    take_batch(std::move(ended), std::move(judgement), excused);
    return std::nullopt;
  }

  Attempts attempts;
  for (std::size_t place = 0; place < cases.size(); ++place) {
    if (judgement.attempts[place] && cases[place]) {
      attempts.emplace(*cases[place], std::move(*judgement.attempts[place]));
    } else if (job.purpose != Job::Purpose::check) {
      scheduler_.add(with_cases(job, {*cases[place]}));
    }
  }
  if (job.purpose == Job::Purpose::check)
    return second_opinions_.take_check(job, std::move(attempts), judgement.length);
  if (job.purpose == Job::Purpose::confirm) {
    Suspect suspect = std::move(suspects_.extract({job.entry, job.cases.front()}).mapped());
    suspect.inquiry->ended.finality = finality;
    close_inquiry(*suspect.inquiry);
    take_confirmation(ended, std::move(suspect.in_batch), std::move(attempts.begin()->second));
  } else if (is_self_listing) {
    reveal_what_matters(job.entry, attempts);
    settle(std::move(ended), std::move(attempts));
  } else {
    take_whole(std::move(ended), std::move(attempts), judgement, excused);
  }
  return std::nullopt;
}

// A tolerated failure accounts for a bad exit status, and so could hide another case's fault at the exit.
void Reruns::take_whole(EndedJob ended, Attempts attempts, const Judgement& judgement,
                        const std::set<std::uint32_t>& excused) {
  if (excused.empty() || attempts.size() == 1) return settle(std::move(ended), std::move(attempts));
  const std::size_t entry = ended.job.entry;
  std::vector<std::uint32_t> others;
  bool is_settled = judgement.ended_cleanly;
  for (const auto& [index, attempt] : attempts) {
    if (excused.contains(index)) continue;
    is_settled |= is_bad(attempt.verdict.status);
    if (store_.at(entry, index).availability == Availability::runnable) others.push_back(index);
  }
  if (is_settled || others.empty()) return settle(std::move(ended), std::move(attempts));
  const auto inquiry = std::make_shared<Inquiry>(Inquiry{std::move(ended), std::move(attempts)});
  schedule_probes(inquiry, inquiry->narrowing.begin(std::move(others), std::nullopt));
}

void Reruns::reveal_what_matters(std::size_t entry, const Attempts& attempts) {
  for (const auto& [index, attempt] : attempts) {
    const Status status = attempt.verdict.status;
    // These speak of the process, so no filter may hide them.
    const bool is_about_process = attempt.verdict.cause == Cause::exit_code || attempt.verdict.has_sanitizer_report;
    if (status == Status::unresolved || is_about_process ||
        (index == 0 && (attempts.size() == 1 || is_bad(status) || !attempt.reported.empty())))
      store_.reveal(entry, index);
  }
}

void Reruns::settle(EndedJob ended, Attempts attempts) {
  if (attempts.empty()) return;
  Job& job = ended.job;
  const bool is_self_listing = store_.of(job.entry).is_self_listing();
  ended.cases.clear();
  for (const auto& [index, attempt] : attempts) ended.cases.push_back(index);
  if (!is_self_listing) job.cases = ended.cases;
  if (second_opinions_.redoes_spoilt_run(ended, attempts)) return;
  const Policy& policy = *job.policy;
  const bool retries =
      job.retries_done < policy.retries && std::any_of(attempts.begin(), attempts.end(), [&](const auto& one) {
        return !store_.at(job.entry, one.first).hidden && is_worth_retrying(one.second.verdict, policy);
      });
  bool has_failed = false;
  for (auto& [index, attempt] : attempts) {
    store_.add_attempt(job.entry, index, std::move(attempt));
    const CaseRecord& one = store_.at(job.entry, index);
    if (!retries) store_.end_round(job.entry, index);
    has_failed |= is_bad(one.result.status()) && !one.hidden;
  }
  job.retries_done = retries ? job.retries_done + 1 : 0;
  job.rounds_done += retries ? 0 : 1;
  const bool stops_early = has_failed && (policy.repeats_until_failure || fail_fast_);
  if (retries || (job.rounds_done < policy.repeat && !stops_early))
    return scheduler_.add_first(with_cases(job, job.cases));
  if (is_self_listing) {
    // An earlier attempt may have found more.
    ended.cases.resize(store_.of(job.entry).cases.size());
    std::iota(ended.cases.begin(), ended.cases.end(), 0);
  }
  second_opinions_.review(std::move(ended));
}

void Reruns::conclude(const EndedJob& ended) {
  const std::set<std::uint32_t> restarted = restart_after_crash(ended);
  for (const std::uint32_t index : ended.cases) {
    if (!restarted.contains(index)) store_.conclude(ended.job.entry, index, ended.finality);
  }
}

// Returns the cases that go on in a new process.
std::set<std::uint32_t> Reruns::restart_after_crash(const EndedJob& ended) {
  const Job& job = ended.job;
  const Policy& policy = *job.policy;
  const EntryResults& results = store_.of(job.entry);
  const bool has_time =
      policy.timeout == Duration::zero() || ended.restarts.time / timeouts_for_restarts < policy.timeout;
  if (!policy.restarts_after_crash || results.is_self_listing() || results.was_cut_short || !has_time ||
      ended.restarts.fruitless >= most_fruitless_restarts) {
    return {};
  }
  std::set<std::uint32_t> restarted;
  std::vector<Job> jobs{with_cases(job, {})};
  for (const std::uint32_t index : ended.cases) {
    const CaseRecord& one = store_.at(job.entry, index);
    if (!is_cut_off(one.result.attempt().verdict) || one.availability == Availability::unselectable) continue;
    restarted.insert(index);
    store_.set_aside(job.entry, index);
    (one.availability == Availability::runnable ? jobs.front() : jobs.emplace_back(with_cases(job, {})))
        .cases.push_back(index);
  }
  for (Job& rest : jobs) {
    rest.rounds_done = 0;
    rest.restarts = ended.restarts;
    ++rest.restarts.count;
    if (!rest.cases.empty()) scheduler_.add_first(std::move(rest));
  }
  return restarted;
}

void Reruns::take_batch(EndedJob ended, Judgement judgement, const std::set<std::uint32_t>& excused) {
  const auto inquiry = std::make_shared<Inquiry>(Inquiry{std::move(ended)});
  const Job& job = inquiry->ended.job;
  std::optional<Attempt> exit_fault;
  if (judgement.before_exit) {
    Attempt& speaker = *judgement.attempts[judgement.speaker];
    exit_fault = speaker;
    speaker.verdict = *judgement.before_exit;
    speaker.stacks.clear();
  }
  std::vector<std::uint32_t> cut_off;
  std::vector<std::uint32_t> ended_well;
  bool was_cancelled = false;
  bool may_be_excused = !excused.empty();
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    const std::uint32_t index = job.cases[place];
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) {
      scheduler_.add(with_cases(job, {index}));
    } else if (attempt->verdict.status == Status::blocked) {
      cut_off.push_back(index);
    } else if (!is_bad(attempt->verdict.status)) {
      if (!excused.contains(index) || (exit_fault && place == judgement.speaker)) ended_well.push_back(index);
      inquiry->attempts.emplace_hint(inquiry->attempts.end(), index, std::move(*attempt));
    } else if (stands_without_rerun(attempt->verdict) || (place == judgement.speaker && judgement.died_in_first)) {
      was_cancelled |= attempt->verdict.cause == Cause::cancelled;
      may_be_excused |= job.policy->retries > 0;
      settle(inquiry->ended, {{index, std::move(*attempt)}});
    } else {
      suspects_[{job.entry, index}] = {std::move(*attempt), inquiry};
      ++inquiry->awaited;
      scheduler_.add_first(with_cases(job, {index}, Job::Purpose::confirm));
    }
  }
  if (!cut_off.empty()) scheduler_.add(with_cases(job, std::move(cut_off)));

  // A crash skips the global teardown and the checks at exit, and a failure's exit status hides theirs. That matters
  // where the program has such checks, or where the run could still pass.
  const bool may_hide_fault =
      !judgement.ended_cleanly && !was_cancelled && (store_.of(job.entry).recognised.checks_at_exit || may_be_excused);
  if (ended_well.empty() || (!exit_fault && !may_hide_fault)) return close_inquiry(*inquiry);
  // Unless they were the whole batch, the fault may belong to a case that now runs alone. And a tolerated case would
  // excuse it.
  if (ended_well.size() < job.cases.size() || !excused.empty()) exit_fault.reset();
  schedule_probes(inquiry, inquiry->narrowing.begin(std::move(ended_well), std::move(exit_fault)));
}

void Reruns::schedule_probes(const std::shared_ptr<Inquiry>& inquiry, std::vector<BatchBisection::Probe> probes) {
  for (BatchBisection::Probe& probe : probes) {
    Job job = with_cases(inquiry->ended.job, std::move(probe.cases), Job::Purpose::narrow);
    job.probe = ++probes_made_;
    probes_[job.probe] = {inquiry, probe.number};
    scheduler_.add_first(std::move(job));
  }
  if (inquiry->narrowing.is_finished()) close_inquiry(*inquiry);
}

void Reruns::take_probe(const Job& job, Judgement judgement, Finality finality) {
  const auto [inquiry, number] = probes_.extract(job.probe).mapped();
  inquiry->ended.finality = finality;
  std::optional<Attempt>& last = judgement.attempts[judgement.speaker];
  const bool speaks_for_process =
      judgement.before_exit || last->verdict.cause == Cause::pattern || last->verdict.stage == Stage::teardown;
  std::optional<Attempt> fault =
      speaks_for_process && is_bad(last->verdict.status) && last->verdict.cause != Cause::cancelled ? std::move(last)
                                                                                                    : std::nullopt;
  schedule_probes(inquiry, inquiry->narrowing.report(number, std::move(fault)));
}

void Reruns::close_inquiry(Inquiry& inquiry) {
  if (--inquiry.awaited > 0) return;
  for (auto& [index, attempt] : inquiry.narrowing.culprits()) {
    if (inquiry.ended.job.policy->keeps_cases_together()) {
      inquiry.attempts[index] = std::move(attempt);
    } else {
      inquiry.attempts.erase(index);
      settle(inquiry.ended, {{index, std::move(attempt)}});
    }
  }
  settle(inquiry.ended, std::move(inquiry.attempts));
}

void Reruns::take_confirmation(const EndedJob& ended, Attempt in_batch, Attempt alone) {
  const Job& job = ended.job;
  const std::uint32_t index = job.cases.front();
  if (alone.verdict.cause == Cause::cancelled) return settle(ended, {{index, std::move(in_batch)}});
  if (is_bad(alone.verdict.status)) {
    store_.add_uncounted(job.entry, index, std::move(in_batch), Check::none);
    return settle(ended, {{index, std::move(alone)}});
  }
  Verdict& verdict = in_batch.verdict;
  verdict = verdict.restated(Cause::order_dependent, verdict.stage, "it goes wrong in a batch, but not alone\n");
  store_.add_attempt(job.entry, index, std::move(in_batch));
  settle(ended, {{index, std::move(alone)}});
}

void Reruns::give_up(Finality finality) {
  second_opinions_.give_up();
  for (auto& [place, suspect] : std::exchange(suspects_, {})) {
    store_.add_attempt(place.first, place.second, std::move(suspect.in_batch));
    suspect.inquiry->ended.finality = finality;
    close_inquiry(*suspect.inquiry);
  }
  std::set<Inquiry*> closed;
  for (const auto& [probe, place] : probes_) {
    place.first->ended.finality = finality;
    if (closed.insert(place.first.get()).second) close_inquiry(*place.first);
  }
  probes_.clear();
}

}  // namespace cordon
