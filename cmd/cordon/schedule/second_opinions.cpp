#include "schedule/second_opinions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <utility>

#include "schedule/overlaps.hpp"
#include "verdict/signature.hpp"
#include "verdict/suspects.hpp"

namespace cordon {
namespace {

using Finding = AidTrial::Finding;

// For each program.
constexpr std::size_t most_trials = 5;
constexpr std::ptrdiff_t most_trials_of_one_cause = 3;
// For the whole run.
constexpr std::size_t most_runs_alone = 3;

Job once_more(const Job& job, Job::Purpose purpose) {
  Job next{purpose, job.entry, job.policy, job.cases};
  next.memory = job.memory;
  next.withheld = job.withheld;
  next.restarts = job.restarts;
  return next;
}

std::string_view describe(Interference interference) {
  switch (interference) {
    case Interference::lost_privileges: return "A set-user-id child got no privileges, because it was traced.";
    case Interference::delayed_child:
      return "The tracer delayed the end of a child process, which its parent may have noticed.";
    case Interference::killed_server: return "Its fork server was killed.";
    case Interference::broken_report: return "Its framework aborted because the preload had redirected its report.";
    case Interference::second_run:
      return "It runs its framework more than once, which a fork at the case cannot follow.";
    case Interference::interrupted_call: return "A signal interrupted a system call that waited to be recorded.";
    case Interference::hindered_by_recording:
      return "It needs privileges, seccomp or 32-bit system calls, which the recording of its inputs hinders.";
    case Interference::none: break;
  }
  return {};
}

Aid aid_behind(Interference interference) {
  if (interference == Interference::broken_report) return Aid::preload;
  if (interference == Interference::interrupted_call || interference == Interference::hindered_by_recording)
    return Aid::recording;
  if (interference == Interference::second_run) return Aid::fork_at_case;
  return interference == Interference::killed_server ? Aid::fork : Aid::child_tracer;
}

std::string step_down_text(const Remedy& remedy) {
  return fmt::format("The program runs without {} until it changes.", remedy.name);
}

std::string_view finding_text(Finding finding) {
  switch (finding) {
    case Finding::flaky: return "It passed when it ran again, so it is flaky. Its first failure stands.";
    case Finding::too_slow:
      return "It passed once without cordon's aids, but is too slow to repeat often. Its first failure stands; "
             "`cordon doctor` compares again.";
    default: return {};
  }
}

}  // namespace

SecondOpinions::SecondOpinions(std::span<const Entry> entries, const RunOptions& options, ResultStore& store,
                               Scheduler& scheduler, Conclude conclude)
    : entries_(entries),
      options_(options),
      store_(store),
      scheduler_(scheduler),
      conclude_(std::move(conclude)),
      step_downs_(entries, options.step_downs),
      pollution_checks_(entries, options, store),
      has_followers_(entries.size()) {
  for (const Entry& entry : entries) {
    for (const std::size_t earlier : entry.after) has_followers_[earlier] = true;
  }
}

// An entry with dependencies or fixtures may make, use or remove what others rely on, so it never runs again.
bool SecondOpinions::may_repeat(std::size_t entry) const {
  const Entry& source = entries_[entry];
  return options_.gets_second_opinions && !is_over_ && !store_.of(entry).was_cut_short && source.after.empty() &&
         !has_followers_[entry] && !source.has_fixtures();
}

const Attempt& SecondOpinions::deciding_attempt(const Job& job, std::uint32_t index) const {
  return store_.of(job.entry).cases[index].result.attempt();
}

std::string SecondOpinions::bucket_of(const Job& job, std::uint32_t index) const {
  const CaseResult& result = store_.of(job.entry).cases[index].result;
  const auto signature = signature_of(result.attempt(), entries_[job.entry].reported_suite(), result.name);
  return signature ? signature->id() : "";
}

void SecondOpinions::submit(EndedJob ended) {
  const std::size_t entry = ended.job.entry;
  Review review{std::move(ended)};
  for (const std::uint32_t index : may_repeat(entry) ? std::span(review.ended.cases) : std::span<std::uint32_t>()) {
    const CaseRecord& one = store_.at(entry, index);
    if (!one.hidden && may_be_due_to_aid(one.result)) review.suspects.push_back(index);
  }
  if (review.suspects.empty()) return accept_verdicts(review);
  ProgramChecks& program = programs_[step_downs_.program_of(entry)];
  program.reviews.push_back(std::move(review));
  if (program.reviews.size() == 1) advance(program);
}

// A pass proves nothing where an aid is known to have interfered. A failure gets a trial like any other, unless
// the interference was a rare race, which has nothing to do with the verdict.
bool SecondOpinions::reruns_after_interference(const EndedJob& ended, AttemptsByCase& attempts) {
  if (ended.interference == Interference::none) return false;
  const Job& job = ended.job;
  const bool is_race = ended.interference == Interference::delayed_child ||
                       ended.interference == Interference::interrupted_call ||
                       ended.interference == Interference::killed_server;
  const bool was_stopped = ended.interference == Interference::second_run;
  // Then the test has had no proper run at all.
  const bool was_cut_short = was_stopped || ended.interference == Interference::broken_report ||
                             ended.interference == Interference::hindered_by_recording ||
                             ended.interference == Interference::killed_server;
  const Remedy& remedy = remedy_for(aid_behind(ended.interference));
  const bool may_redo = (job.withheld & remedy.aids) != remedy.aids && (was_cut_short || may_repeat(job.entry));
  const bool steps_down = may_redo && !is_race && step_downs_.withhold(job.entry, remedy.aids);
  if (steps_down || !may_redo) {
    const auto shown =
        std::ranges::find_if(attempts, [&](const auto& one) { return !store_.at(job.entry, one.first).hidden; });
    store_.add_note(job.entry, shown != attempts.end() ? shown->first : 0,
                    std::string(describe(ended.interference)) + (steps_down ? " " + step_down_text(remedy) : ""));
  }
  const bool has_failure = std::ranges::any_of(attempts, [&](const auto& one) {
    const CaseRecord& its = store_.at(job.entry, one.first);
    return is_bad(one.second.verdict.status) && !its.hidden && !its.result.quarantine;
  });
  if (!may_redo || (has_failure && !is_race && !was_stopped && may_repeat(job.entry))) return false;
  for (auto& [index, attempt] : attempts) store_.add_uncounted(job.entry, index, std::move(attempt), Check::set_aside);
  Job again = once_more(job, Job::Purpose::run);
  again.rounds_done = job.rounds_done;
  again.retries_done = job.retries_done;
  again.withheld = job.withheld | remedy.aids;
  scheduler_.add_first(std::move(again));
  return true;
}

// A program's few trials go to different kinds of failure, so that many of one kind do not hide another.
bool SecondOpinions::begin_trial(ProgramChecks& program, Review& review) {
  const Job& job = review.ended.job;
  const auto is_hang = [&](std::uint32_t index) {
    return deciding_attempt(job, index).verdict.cause == Cause::timeout;
  };
  const auto is_new_kind = [&](std::uint32_t index) {
    const std::ptrdiff_t tried = std::ranges::count(program.tried, deciding_attempt(job, index).verdict.cause);
    return tried < (is_hang(index) ? 1 : most_trials_of_one_cause) &&
           !program.genuine_buckets.contains(bucket_of(job, index));
  };
  const Aids used = deciding_attempt(job, review.suspects.front()).process.aids;
  const bool is_aid_known = !(used & step_downs_.withheld_from(job.entry)).empty();
  if (is_over_ || (!is_aid_known && program.tried.size() >= most_trials)) return false;
  if (!is_aid_known) {
    const auto new_kind = std::ranges::find_if(review.suspects, is_new_kind);
    if (new_kind == review.suspects.end()) return false;
    program.tried.push_back(deciding_attempt(job, *new_kind).verdict.cause);
  }
  review.trial.emplace(AidTrial::Setting{review.suspects.size(), used, std::ranges::any_of(review.suspects, is_hang),
                                         is_aid_known, std::random_device()(), review.ended.length});
  ++open_trials_;
  return true;
}

// Schedules the program's next check, and settles the reviews that need none.
void SecondOpinions::advance(ProgramChecks& program) {
  for (; !program.reviews.empty(); program.reviews.pop_front()) {
    Review& review = program.reviews.front();
    if (!review.trial && !begin_trial(program, review)) {
      accept_verdicts(review);
    } else if (const std::optional<AidTrial::Step>& step = review.trial->step(); step && !is_over_) {
      Job check = once_more(review.ended.job, Job::Purpose::check);
      check.check = step->check;
      check.server_case = review.ended.server_case;
      check.withheld = check.withheld | step->withheld;
      // The failure may have come on a slower route than a check would take.
      for (const Aid aid : {Aid::fork, Aid::fork_at_case}) {
        if (!deciding_attempt(check, review.suspects.front()).process.aids.has(aid)) check.withheld.add(aid);
      }
      const Duration usual = check.policy->timeout;
      if (usual == Duration::zero() || step->timeout < usual) check.timeout = step->timeout;
      return scheduler_.add_first(std::move(check));
    } else {
      --open_trials_;
      end_trial(program, review);
    }
  }
}

std::optional<std::string> SecondOpinions::take_check(const Job& check, AttemptsByCase attempts, Duration length) {
  if (check.runs_alone() && is_checking_pollution_)
    return attempts.empty() ? std::nullopt : pollution_checks_.take(check, std::move(attempts.begin()->second));
  if (check.runs_alone()) return take_run_alone(std::move(attempts));
  ProgramChecks& program = programs_.at(step_downs_.program_of(check.entry));
  Review& review = program.reviews.front();
  std::vector<AidTrial::Result> results(review.suspects.size(), AidTrial::Result::unclear);
  bool was_cancelled = false;
  for (std::size_t place = 0; place < results.size(); ++place) {
    const std::uint32_t index = review.suspects[place];
    const auto found = attempts.find(index);
    if (found == attempts.end()) continue;
    const Cause cause = found->second.verdict.cause;
    was_cancelled |= cause == Cause::cancelled;
    const Attempt& first = deciding_attempt(check, index);
    const bool is_fair = check.check != Check::aided || found->second.process.aids == first.process.aids;
    if (is_fair && cause != Cause::executor_lost) results[place] = compare_with(first, found->second);
    store_.add_uncounted(check.entry, index, std::move(found->second), check.check);
  }
  if (was_cancelled) return std::nullopt;
  review.went_wrong_alone |=
      check.beside.empty() && std::ranges::count(results, AidTrial::Result::went_wrong) == std::ssize(results);
  review.trial->report(results, length);
  advance(program);
  return std::nullopt;
}

void SecondOpinions::end_trial(ProgramChecks& program, Review& review) {
  const Job& job = review.ended.job;
  const AidTrial& trial = *review.trial;
  std::set<std::uint32_t> cleared;
  for (std::size_t place = 0; place < review.suspects.size(); ++place) {
    const std::uint32_t index = review.suspects[place];
    const AidTrial::Suspect& suspect = trial.suspects()[place];
    if (const std::string_view text = finding_text(suspect.finding); !text.empty())
      store_.add_note(job.entry, index, std::string(text));
    if (suspect.finding == Finding::wrong_bare) {
      if (std::string bucket = bucket_of(job, index); !bucket.empty()) program.genuine_buckets.insert(bucket);
    }
    if (suspect.finding != Finding::aid || is_over_) continue;
    if (cleared.empty() && trial.remedy() != nullptr) {
      store_.add_note(job.entry, index,
                      fmt::format("With {} it went wrong in {} of {} runs, and bare in none. {}", trial.remedy()->name,
                                  suspect.wins, suspect.wins + suspect.ties, step_down_text(*trial.remedy())));
    }
    cleared.insert(index);
  }
  if (cleared.empty()) return accept_verdicts(review);
  if (trial.remedy() != nullptr) {
    step_downs_.withhold(job.entry, trial.remedy()->aids);
    program.tried.clear();
  }
  // A failure that the aid was not proved to cause stands, whatever the next attempt says.
  for (const std::uint32_t index : review.ended.cases) {
    const Status status = deciding_attempt(job, index).verdict.status;
    if (cleared.contains(index) || status == Status::blocked || !is_bad(status)) store_.set_aside(job.entry, index);
  }
  scheduler_.add_first(once_more(job, Job::Purpose::run));
}

// A job that failed beside others may later run alone, unless retries or repeats have run it again already.
void SecondOpinions::accept_verdicts(const Review& review) {
  const Job& job = review.ended.job;
  const auto has_collided = [&](std::uint32_t index) { return may_have_collided(store_.at(job.entry, index).result); };
  if (!job.beside.empty() && !review.went_wrong_alone && to_run_alone_.size() < most_runs_alone &&
      may_repeat(job.entry) && job.policy->retries == 0 && job.policy->repeat == 1 &&
      !store_.of(job.entry).is_self_listing() && std::ranges::any_of(job.cases, has_collided)) {
    Job& alone = to_run_alone_.emplace_back(once_more(job, Job::Purpose::check));
    alone.check = Check::alone;
    alone.beside = job.beside;
  }
  pollution_checks_.consider(job, may_repeat(job.entry));
  conclude_(review.ended);
}

std::optional<Job> SecondOpinions::next_to_run_alone() {
  is_checking_pollution_ = ran_alone_ == to_run_alone_.size();
  return is_checking_pollution_ ? pollution_checks_.next() : to_run_alone_[ran_alone_++];
}

std::optional<std::string> SecondOpinions::take_run_alone(AttemptsByCase&& attempts) {
  const Job& job = to_run_alone_[ran_alone_ - 1];
  const std::string& suite = entries_[job.entry].reported_suite();
  std::vector<std::string> names;
  for (const CaseIndex other : job.beside) {
    const std::string& its_suite = entries_[other.entry].reported_suite();
    const std::string& name = store_.at(other.entry, other.index).result.name;
    names.push_back(its_suite == suite || its_suite == name ? name : fmt::format("{} ({})", name, its_suite));
  }
  const std::string advice = fmt::format(
      "passes alone, but went wrong while these ran: {}{}. If they share files, use --cwd private, "
      "or --serial-cases to run one case of a program at a time.",
      fmt::join(names, ", "), names.size() == Overlaps::most_kept ? " and more" : "");
  std::optional<std::string> notice;
  for (auto& [index, attempt] : attempts) {
    const CaseResult& result = store_.at(job.entry, index).result;
    if (!may_have_collided(result)) continue;
    if (attempt.verdict.status == Status::passed) {
      store_.add_note(job.entry, index, "It " + advice);
      if (!notice) notice = fmt::format("{}: {} {}", suite, result.name, advice);
    }
    store_.add_uncounted(job.entry, index, std::move(attempt), Check::alone);
  }
  return notice;
}

void SecondOpinions::give_up() {
  is_over_ = true;
  for (auto& [name, program] : programs_) advance(program);
}

}  // namespace cordon
