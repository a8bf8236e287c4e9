#include "schedule/reruns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "verdict/expectations.hpp"

namespace cordon {
namespace {

// A whole program goes on after a crash or a hang until its new processes have taken this many timeouts in all, or
// until this many in a row have ended before any case began. Where each case has its own timeout, only the time of
// such fruitless processes counts.
constexpr int timeouts_for_restarts = 3;
constexpr std::uint32_t most_fruitless_restarts = 20;

Restarts restarts_after(const Job& job, const Judgement& judgement) {
  Restarts restarts = job.restarts;
  if (restarts.count > 0 && !(job.policy->timeout_per_case && judgement.any_began)) restarts.time += judgement.length;
  restarts.fruitless = judgement.any_began ? 0 : restarts.fruitless + 1;
  return restarts;
}

bool is_cut_off(const Verdict& verdict) {
  return verdict.status == Status::blocked && verdict.cause != Cause::cancelled && verdict.cause != Cause::spawn;
}

// The remaining cases look like this when `main` has told the framework to stop at the first failure.
bool may_be_passed_over(const Verdict& verdict) {
  return verdict.status == Status::skipped ? verdict.message.empty() : verdict.was_not_run;
}

// Such cases get a process of their own.
void forget_passed_over(Judgement& judgement) {
  for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (attempt && may_be_passed_over(attempt->verdict) && !(judgement.before_exit && place == judgement.blamed))
      attempt.reset();
  }
}

}  // namespace

std::optional<std::string> Reruns::take(const Job& job, Judgement judgement,
                                        std::span<const std::optional<std::uint32_t>> cases, Finality finality) {
  if (job.purpose == Job::Purpose::bisect) {
    investigations_.take_probe(job, std::move(judgement), finality);
    return std::nullopt;
  }
  const bool is_self_listing = store_.of(job.entry).is_self_listing();
  const bool has_failure = std::ranges::any_of(
      judgement.attempts, [](const auto& attempt) { return attempt && attempt->verdict.status == Status::failed; });
  std::set<std::uint32_t> excused;
  for (std::size_t place = 0; place < cases.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (is_self_listing && !attempt) attempt = Attempt{{Status::unresolved, Cause::protocol}};
    // An expected failure applies to the cases that the program names, and not to the program's own case.
    const bool is_own_case =
        is_self_listing && place == 0 && (cases.size() > 1 || job.policy->expectation.is_read_as_tap);
    if (!attempt || !cases[place] || is_own_case) continue;
    const CaseRecord& one = store_.at(job.entry, *cases[place]);
    if (one.is_tolerated() && is_bad(attempt->verdict.status)) excused.insert(*cases[place]);
    if (!one.policy->expects_failure) continue;
    apply_expected_failure(attempt->verdict);
    if (place == judgement.blamed && judgement.before_exit) apply_expected_failure(*judgement.before_exit);
  }
  EndedJob ended{job,
                 {},
                 judgement.interference,
                 restarts_after(job, judgement),
                 std::move(judgement.server_case),
                 judgement.length,
                 finality};
  const bool is_batch = job.policy->isolation == Isolation::batch && !job.policy->judges_whole_process();
  const bool shares_process = job.purpose == Job::Purpose::run && job.cases.size() > 1;
  if (shares_process && !is_self_listing && has_failure && (is_batch || !excused.empty()))
    forget_passed_over(judgement);
  if (shares_process && is_batch) {
    investigations_.take_batch(std::move(ended), std::move(judgement), excused);
    return std::nullopt;
  }

  AttemptsByCase attempts;
  for (std::size_t place = 0; place < cases.size(); ++place) {
    if (judgement.attempts[place] && cases[place]) {
      attempts.emplace(*cases[place], std::move(*judgement.attempts[place]));
    } else if (job.purpose != Job::Purpose::check) {
      scheduler_.add(job.with_cases({*cases[place]}));
    }
  }
  if (job.purpose == Job::Purpose::check)
    return second_opinions_.take_check(job, std::move(attempts), judgement.length);
  if (job.purpose == Job::Purpose::confirm) {
    investigations_.take_confirmation(ended, std::move(attempts.begin()->second));
  } else if (is_self_listing) {
    reveal_what_matters(job.entry, attempts);
    settle(std::move(ended), std::move(attempts));
  } else {
    investigations_.take_whole(std::move(ended), std::move(attempts), judgement, excused);
  }
  return std::nullopt;
}

void Reruns::reveal_what_matters(std::size_t entry, const AttemptsByCase& attempts) {
  for (const auto& [index, attempt] : attempts) {
    const Status status = attempt.verdict.status;
    // These are faults of the whole process, so no filter may hide them.
    const bool is_about_process = attempt.verdict.cause == Cause::exit_code || attempt.verdict.has_sanitizer_report;
    if (status == Status::unresolved || is_about_process ||
        (index == 0 && (attempts.size() == 1 || is_bad(status) || !attempt.reported.empty())))
      store_.reveal(entry, index);
  }
}

void Reruns::settle(EndedJob ended, AttemptsByCase attempts) {
  if (attempts.empty()) return;
  Job& job = ended.job;
  const bool is_self_listing = store_.of(job.entry).is_self_listing();
  ended.cases.clear();
  for (const auto& [index, attempt] : attempts) ended.cases.push_back(index);
  if (!is_self_listing) job.cases = ended.cases;
  if (second_opinions_.reruns_after_interference(ended, attempts)) return;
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
    return scheduler_.add_first(job.with_cases(job.cases));
  if (is_self_listing) {
    // An earlier attempt may have found more.
    ended.cases.resize(store_.of(job.entry).cases.size());
    std::iota(ended.cases.begin(), ended.cases.end(), 0);
  }
  second_opinions_.submit(std::move(ended));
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
  // Many a `main` returns after the first group that fails.
  const bool may_have_stopped = traits_of_framework(results.recognised.framework).expects_one_process &&
                                std::ranges::any_of(ended.cases, [&](std::uint32_t index) {
                                  const Verdict& verdict = store_.at(job.entry, index).result.attempt().verdict;
                                  return is_bad(verdict.status) && !verdict.was_not_run;
                                });
  std::set<std::uint32_t> restarted;
  std::vector<Job> jobs{job.with_cases({})};
  for (const std::uint32_t index : ended.cases) {
    const CaseRecord& one = store_.at(job.entry, index);
    const Verdict& verdict = one.result.attempt().verdict;
    const bool is_left = is_cut_off(verdict) || (may_have_stopped && verdict.was_not_run);
    if (!is_left || one.availability == Availability::unselectable) continue;
    restarted.insert(index);
    store_.set_aside(job.entry, index);
    (one.availability == Availability::runnable ? jobs.front() : jobs.emplace_back(job.with_cases({})))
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

void Reruns::give_up(Finality finality) {
  second_opinions_.give_up();
  investigations_.give_up(finality);
}

}  // namespace cordon
