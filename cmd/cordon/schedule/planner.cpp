#include "schedule/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/usage_error.hpp"
#include "protocol/frameworks.hpp"
#include "verdict/judge.hpp"

namespace cordon {
namespace {

using Result = Recognised::Result;

// More batches than slots even out their lengths; each costs a start of the program.
constexpr std::size_t batches_per_slot = 3;
constexpr std::size_t smallest_batch = 32;
// All the facts about a batch are in memory at once.
constexpr std::size_t largest_batch = 5'000;

Program shared_program_of(const Entry& entry) {
  Program program = entry.program;
  program.arguments = entry.discovered->arguments;
  return program;
}

// ctest would run a program that cannot list its cases, so cordon does too.
bool is_worth_running_unlisted(const Recognised& recognised, const ProcessEnded& end) {
  const bool left_before_main = end.ending == Ending::exited && end.exit_status == 0;
  return recognised.result == Result::refused || (recognised.result == Result::broken && !left_before_main);
}

// An adapter that names a dialect can still check the program's own report.
Recognised as_one_case(const Recognised& unlisted) {
  Recognised one{Result::one_case, unlisted.dialect.empty() ? plain_framework : unlisted.framework, unlisted.dialect};
  if (unlisted.framework.empty()) return one;
  one.why_exit_status_only =
      unlisted.result == Result::refused ? "its framework refuses its arguments" : "it could not list its cases";
  return one;
}

// Joins the cases of each suite into chains, at most one for each slot. A chain's cases share the suite's set-up.
std::vector<Job> chained_by_suite(std::span<const Job> jobs, const EntryResults& results, std::size_t slots) {
  const auto suite_of = [&](const Job& job) -> const std::string& { return results.cases[job.cases.front()].selector; };
  std::vector<Job> chains;
  while (!jobs.empty()) {
    std::size_t count = 1;
    while (count < jobs.size() && suite_of(jobs[count]) == suite_of(jobs.front())) ++count;
    const std::size_t length = (count + slots - 1) / slots;
    for (std::size_t first = 0; first < count; first += length) {
      Job& chain = chains.emplace_back(jobs[first]);
      for (std::size_t later = std::min(first + length, count) - 1; later > first; --later) {
        chain.following.push_back(jobs[later].cases.front());
      }
      chain.shares_setup = !chain.following.empty();
    }
    jobs = jobs.subspan(count);
  }
  return chains;
}

void recall_peaks(std::vector<Job>& jobs, const EntryResults& results, const SuitePast& past) {
  for (Job& job : jobs) {
    if (results.is_self_listing()) job.memory = past.peak_memory();
    for (const auto* const cases : {&job.cases, &job.following}) {
      for (const std::uint32_t index : *cases)
        job.memory = std::max(job.memory, past.of_case(results.cases[index].result.name).peak_memory);
    }
  }
}

// Whole jobs move, so the cases that share a process keep their order.
void put_urgent_first(std::vector<Job>& jobs, const EntryResults& results, const SuitePast& past) {
  std::vector<std::pair<Urgency, Job*>> order;
  order.reserve(jobs.size());
  for (Job& job : jobs) {
    Urgency urgency;
    for (const auto* const cases : {&job.cases, &job.following}) {
      for (const std::uint32_t index : *cases) urgency.add(past.of_case(results.cases[index].result.name).urgency);
    }
    if (results.is_self_listing()) urgency = past.urgency();
    job.failed_lately = urgency.recency > 0;
    order.emplace_back(urgency.rounded(), &job);
  }
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& left, const auto& right) { return left.first > right.first; });
  std::vector<Job> sorted;
  sorted.reserve(jobs.size());
  for (const auto& [urgency, job] : order) sorted.push_back(std::move(*job));
  jobs = std::move(sorted);
}

}  // namespace

bool Planner::settle_without_listing(std::size_t entry) {
  const Entry& source = entries_[entry];
  if (source.state == Entry::State::elsewhere) return true;
  const bool may_be_selected = source.serves_others || options_.filter.may_select_from(source.suite) ||
                               options_.filter.may_select_from(source.reported_suite());
  Verdict verdict{Status::filtered, Cause::none, Stage::unknown, source.reason};
  if (may_be_selected && source.state == Entry::State::runs) return false;
  if (may_be_selected && source.lacks_requirement) verdict.cause = Cause::requirement;
  if (may_be_selected && source.state == Entry::State::disabled) verdict.status = Status::skipped;
  if (may_be_selected && source.state == Entry::State::unusable) {
    verdict.status = Status::unresolved;
    verdict.cause = Cause::spawn;
  }
  collector_.add_unrun(entry, {std::move(verdict)}, false);
  return true;
}

std::optional<Program> Planner::begin(std::size_t entry, const FixtureTracker& fixtures,
                                      const ResourcePool& resources) {
  Entry& source = entries_[entry];
  if (settle_without_listing(entry)) return std::nullopt;
  // Another listing might go well, and so lose the recorded failure.
  if (Resumer& resumer = collector_.resumer(); resumer.never_came_to_run(entry) && resumer.restore_whole(entry))
    return std::nullopt;
  if (auto blocker = fixtures.blocker_of(entry); blocker && !options_.list_only) {
    collector_.add_unrun(entry, {{Status::blocked, Cause::fixture, Stage::unknown, std::move(*blocker)}}, true);
    return std::nullopt;
  }
  if (source.on_turn && !options_.list_only) std::exchange(source.on_turn, {})(source);
  if (!resources.could_ever_grant(source.policy.claims)) {
    source.state = Entry::State::unusable;
    source.reason = "it needs more resources than the resource specification has";
  }
  if (settle_without_listing(entry)) return std::nullopt;
  if (source.program.path.empty()) {
    add_cases(entry, {Result::one_case, plain_framework}, {});
    return std::nullopt;
  }
  if (source.discovered) {
    Program program = shared_program_of(source);
    const auto known = shared_listings_.find(program);
    if (known == shared_listings_.end()) return program;
    if (adopt_discovered(entry, known->second)) return std::nullopt;
  }
  return source.program;
}

bool Planner::awaits_shared_listing(std::size_t entry) const {
  const Entry& source = entries_[entry];
  return source.discovered && !shared_listings_.contains(shared_program_of(source));
}

bool Planner::adopt_discovered(std::size_t entry, const SharedListing& listing) {
  Entry& source = entries_[entry];
  const auto found = listing.cases.find(source.discovered->name);
  if (found == listing.cases.end() || !found->second) {
    source.suite = source.discovered->suite;
    source.discovered.reset();
    return false;
  }
  source.program.arguments = source.discovered->arguments;
  add_cases(entry, listing.recognised, {*found->second});
  return true;
}

void Planner::take_listing(std::size_t entry, JobReply reply) {
  if (reply.facts.end.ending == Ending::cancelled || (!reply.recognised && !reply.ended)) return;
  Entry& source = entries_[entry];
  const Recognised recognised = reply.recognised.value_or(Recognised{Result::broken});
  // A lost executor says nothing of the program, so its entry must not be taken for a plain one.
  const bool is_lost = recognised.result == Result::broken && reply.facts.end.ending == Ending::executor_lost;
  if (source.discovered && !is_lost) {
    SharedListing listing{recognised};
    for (ListedCase& one : reply.listed) {
      const auto [place, is_new] = listing.cases.try_emplace(one.id.name);
      const bool can_run = one.availability == Availability::runnable || one.availability == Availability::runs_alone;
      place->second = is_new && can_run ? std::optional(std::move(one)) : std::nullopt;
    }
    const SharedListing& kept = shared_listings_[shared_program_of(source)] = std::move(listing);
    if (!adopt_discovered(entry, kept)) scheduler_.add_first({Job::Purpose::list, entry, &source.policy});
    return;
  }
  if (source.rules.runs_as_one_case_if_unlisted && !is_lost && source.program.framework.empty() &&
      is_worth_running_unlisted(recognised, reply.facts.end)) {
    return add_cases(entry, as_one_case(recognised), {});
  }
  if (recognised.result == Result::refused) throw UsageError(fmt::format("{}: {}", source.suite, recognised.notice));
  if (!recognised.notice.empty()) notify_(entry, recognised.notice);
  if (recognised.result == Result::broken) {
    const Policy policy{{.timeout = listing_timeout(source, options_)}};
    return collector_.add_unrun(entry, judge_broken_listing(std::move(reply.facts), policy), true);
  }
  if (recognised.result == Result::listed && reply.listed.empty()) {
    return collector_.add_unrun(entry, {{Status::skipped, Cause::no_cases, Stage::unknown, "it has no cases"}}, false);
  }
  add_cases(entry, recognised, std::move(reply.listed));
}

void Planner::add_cases(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed) {
  Entry& source = entries_[entry];
  if (source.policy.isolation == Isolation::by_framework &&
      traits_of_framework(recognised.framework).expects_one_process) {
    source.policy.isolation = Isolation::program;
    source.policy.restarts_after_crash = true;
  }
  collector_.add_listed(entry, recognised, std::move(listed));
  if (options_.list_only) return;
  plan(entry);
  // Nothing asks about these cases again, and their results need the memory.
  if (options_.past && recognised.result == Result::listed && !source.discovered)
    options_.past->forget_suite(source.suite);
}

void Planner::plan(std::size_t entry) {
  const EntryResults& results = store_.of(entry);
  std::vector<std::pair<const Policy*, std::vector<std::uint32_t>>> groups;
  for (std::uint32_t index = 0; index < results.cases.size(); ++index) {
    const CaseRecord& one = results.cases[index];
    if (one.availability == Availability::disabled || one.concluded) continue;
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& known) {
      return known.first == one.policy || known.first->can_share_process_with(*one.policy);
    });
    if (group == groups.end()) group = groups.insert(group, {one.policy, {}});
    group->second.push_back(index);
  }
  const auto names_framework = [](const CaseRecord& one) { return !one.concluded && !one.policy->framework.empty(); };
  if (entries_[entry].program.framework.empty() && std::ranges::any_of(results.cases, names_framework))
    notify_(entry, "an override's `framework` is ignored, as its filter does not select the whole program");
  std::vector<Job> jobs;
  for (const auto& [policy, cases] : groups) {
    for (Job& job : jobs_for(entry, *policy, cases)) jobs.push_back(std::move(job));
  }
  if (options_.past) recall_peaks(jobs, results, options_.past->of_suite(entries_[entry].reported_suite()));
  if (options_.shuffle_seed != 0) {
    std::shuffle(jobs.begin(), jobs.end(), std::mt19937(options_.shuffle_seed));
  } else {
    std::sort(jobs.begin(), jobs.end(),
              [](const Job& left, const Job& right) { return left.cases[0] < right.cases[0]; });
    if (const Entry& source = entries_[entry]; options_.past && !keeps_declared_order(source, options_.slots)) {
      put_urgent_first(jobs, results, options_.past->of_suite(source.reported_suite()));
    }
  }
  for (Job& job : jobs) scheduler_.add(std::move(job));
}

std::vector<Job> Planner::jobs_for(std::size_t entry, const Policy& policy, const std::vector<std::uint32_t>& cases) {
  const EntryResults& results = store_.of(entry);
  const bool is_whole = results.whole_program && cases.size() == results.runnable;
  if (policy.judges_whole_process() && policy.isolation != Isolation::program && cases.size() > 1) {
    notify_(entry, "its expected failure or output patterns speak of a whole process, so it is not split");
  }
  const bool runs_only_whole = is_whole && std::ranges::all_of(cases, [&](std::uint32_t index) {
                                 return results.cases[index].availability == Availability::unselectable;
                               });
  const bool as_one = policy.keeps_cases_together() || runs_only_whole;
  if (is_whole && (as_one || cases.size() == 1)) return {{Job::Purpose::run, entry, &policy, cases}};

  std::size_t size = as_one ? cases.size() : 1;
  if (!as_one && policy.isolation == Isolation::batch) {
    const std::size_t batches = options_.slots == 1 ? 1 : options_.slots * batches_per_slot;
    size = std::clamp((cases.size() + batches - 1) / batches, smallest_batch, largest_batch);
  }
  std::vector<Job> jobs;
  std::optional<std::size_t> filling;
  for (const std::uint32_t index : cases) {
    const Availability availability = results.cases[index].availability;
    if (availability == Availability::unselectable) {
      store_.add_attempt(entry, index,
                         {{Status::unresolved, Cause::listing, Stage::unknown,
                           "its framework has no way to select this case; rename it, or use --isolate program"}});
      store_.conclude(entry, index, Finality::final);
    } else if (availability == Availability::runnable && filling && jobs[*filling].cases.size() < size) {
      jobs[*filling].cases.push_back(index);
    } else {
      if (availability == Availability::runnable) filling = jobs.size();
      jobs.push_back({Job::Purpose::run, entry, &policy, {index}});
    }
  }
  const bool chains =
      size == 1 && policy.shares_setup && traits_of_framework(results.recognised.framework).can_share_setup;
  return chains ? chained_by_suite(jobs, results, options_.slots) : jobs;
}

}  // namespace cordon
