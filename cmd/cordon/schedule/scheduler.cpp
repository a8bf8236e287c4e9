#include "schedule/scheduler.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>

#include "base/append.hpp"

namespace cordon {
namespace {

// How many of an entry's jobs are tried, when the first ones wait for a lock.
constexpr std::size_t lookahead = 64;

// As in ctest, the entries that one depends on move up to just before it.
std::vector<std::size_t> with_dependencies_first(const std::vector<std::size_t>& order,
                                                 std::span<const Entry> entries) {
  std::vector<std::size_t> sorted;
  std::vector<bool> seen(entries.size());
  std::vector<std::pair<std::size_t, bool>> pending;  // an entry, and whether its dependencies are placed
  for (auto entry = order.rbegin(); entry != order.rend(); ++entry) pending.emplace_back(*entry, false);
  while (!pending.empty()) {
    const auto [entry, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) sorted.push_back(entry);
    if (seen[entry]) continue;
    seen[entry] = true;
    pending.emplace_back(entry, true);
    const std::vector<std::size_t>& after = entries[entry].after;
    for (auto earlier = after.rbegin(); earlier != after.rend(); ++earlier) pending.emplace_back(*earlier, false);
  }
  return sorted;
}

Urgency urgency_of(const Entry& entry, std::size_t slots, const Past* past) {
  if (past == nullptr || keeps_declared_order(entry, slots)) return {};
  const SuitePast& suite = past->of_suite(entry.reported_suite());
  return (entry.discovered ? suite.of_case(entry.name).urgency : suite.urgency()).rounded();
}

}  // namespace

Scheduler::Scheduler(std::span<const Entry> entries, ResourcePool& resources, std::size_t slots,
                     std::uint32_t shuffle_seed, const Past* past)
    : entries_(entries),
      resources_(resources),
      queues_(entries.size()),
      rank_of_(entries.size()),
      last_rank_of_slot_(slots) {
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  if (shuffle_seed != 0) {
    std::shuffle(order.begin(), order.end(), std::mt19937(shuffle_seed));
  } else {
    std::vector<std::tuple<int, double, Duration>> keys;
    for (const Entry& entry : entries) {
      const Urgency urgency = urgency_of(entry, slots, past);
      keys.emplace_back(urgency.recency, entry.cost, urgency.length);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t left, std::size_t right) { return keys[left] > keys[right]; });
    order = with_dependencies_first(order, entries);
  }
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    queues_[rank].entry = order[rank];
    rank_of_[order[rank]] = rank;
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    std::vector<std::size_t> awaited = entries[entry].after;
    append(awaited, entries[entry].queues_behind);
    queues_[rank_of_[entry]].waits_for = awaited.size();
    for (const std::size_t earlier : awaited) queues_[rank_of_[earlier]].followers.push_back(entry);
    if (awaited.empty()) open(entry);
  }
}

void Scheduler::open(std::size_t entry) {
  const Policy& policy = entries_[entry].policy;
  add({Job::Purpose::list, entry, &policy});
  if (!entries_[entry].rules.may_be_built_during_run) to_list_early_.insert(rank_of_[entry]);
}

void Scheduler::add(Job job) {
  ++unfinished_;
  const std::size_t rank = rank_of_[job.entry];
  with_jobs_.insert(rank);
  if (job.failed_lately) failed_lately_.insert(rank);
  queues_[rank].jobs.push_back(std::move(job));
}

void Scheduler::add_first(Job job) {
  ++unfinished_;
  const std::size_t rank = rank_of_[job.entry];
  with_jobs_.insert(rank);
  queues_[rank].jobs.push_front(std::move(job));
}

std::optional<GrantedJob> Scheduler::take_from(std::size_t rank, const JobFilter& accepts, bool follows) {
  Queue& queue = queues_[rank];
  const Job* refused = nullptr;
  auto job = queue.jobs.begin();
  for (std::size_t seen = 0; job != queue.jobs.end() && seen < lookahead; ++job, ++seen) {
    if (refused != nullptr && job->policy == refused->policy && job->memory >= refused->memory) continue;
    if (accepts && !accepts(*job)) break;
    auto grant = follows ? resources_.grant_memory(job->memory) : resources_.grant(job->policy->claims, job->memory);
    refused = &*job;
    if (!grant) continue;
    GrantedJob granted{std::move(*job), std::move(*grant)};
    queue.jobs.erase(job);
    ++queue.running;
    to_list_early_.erase(rank);
    if (queue.jobs.empty()) with_jobs_.erase(rank);
    return granted;
  }
  return std::nullopt;
}

std::optional<GrantedJob> Scheduler::take(std::size_t slot, const JobFilter& accepts) {
  const auto held = std::ranges::find_if(held_, [&](const GrantedJob& one) { return !accepts || accepts(one.job); });
  if (held != held_.end()) {
    GrantedJob granted = std::move(*held);
    held_.erase(held);
    return granted;
  }
  return resources_.is_full() ? std::nullopt : choose(slot, accepts, false);
}

std::optional<GrantedJob> Scheduler::take_to_follow(std::size_t slot, const JobFilter& accepts) {
  return held_.empty() ? choose(slot, accepts, true) : std::nullopt;
}

void Scheduler::give_back(const GrantedJob& granted) {
  add_first(granted.job);
  finish(granted);
}

// A held lock that keeps back every job of the queue that `take_from` would try. Null if there is none.
const std::string* Scheduler::lock_awaited_by(const Queue& queue) const {
  if (queue.jobs.empty()) return nullptr;
  const auto tried_end =
      std::next(queue.jobs.begin(), static_cast<std::ptrdiff_t>(std::min(queue.jobs.size(), lookahead)));
  for (const std::string& lock : queue.jobs.front().policy->claims.locks) {
    const auto needs_lock = [&](const Job& job) { return std::ranges::count(job.policy->claims.locks, lock) > 0; };
    if (resources_.is_locked(lock) && std::all_of(queue.jobs.begin(), tried_end, needs_lock)) return &lock;
  }
  return nullptr;
}

std::optional<GrantedJob> Scheduler::choose(std::size_t slot, const JobFilter& accepts, bool follows) {
  const auto take_first = [&](RankSet& ranks, const auto& qualifies) -> std::optional<GrantedJob> {
    for (auto rank = ranks.next(0, resources_); rank; rank = ranks.next(*rank + 1, resources_)) {
      if (!qualifies(*rank)) continue;
      if (auto granted = take_from(*rank, accepts, follows)) return granted;
      if (const std::string* const lock = lock_awaited_by(queues_[*rank])) ranks.park(*rank, *lock);
    }
    return std::nullopt;
  };
  if (auto granted = take_first(to_list_early_, [](std::size_t /*rank*/) { return true; })) return granted;
  const auto has_failed_job = [this](std::size_t rank) {
    const std::list<Job>& jobs = queues_[rank].jobs;
    // A retry may have been put in front.
    const bool has_one =
        !jobs.empty() && (jobs.front().failed_lately || (jobs.size() > 1 && std::next(jobs.begin())->failed_lately));
    if (!has_one) failed_lately_.erase(rank);
    return has_one;
  };
  if (auto granted = take_first(failed_lately_, has_failed_job)) return granted;
  std::optional<std::size_t>& last_rank = last_rank_of_slot_[slot];
  if (auto granted = last_rank ? take_from(*last_rank, accepts, follows) : std::nullopt) return granted;
  for (const bool shares_entry : {false, true}) {
    auto granted =
        take_first(with_jobs_, [&](std::size_t rank) { return (queues_[rank].running > 0) == shares_entry; });
    if (!granted) continue;
    last_rank = rank_of_[granted->job.entry];
    return granted;
  }
  return std::nullopt;
}

bool Scheduler::finish(const GrantedJob& granted) {
  resources_.release(granted.grant);
  --unfinished_;
  Queue& queue = queues_[rank_of_[granted.job.entry]];
  if (--queue.running > 0 || !queue.jobs.empty()) return false;
  for (const std::size_t follower : std::exchange(queue.followers, {})) {
    if (--queues_[rank_of_[follower]].waits_for == 0) open(follower);
  }
  return true;
}

}  // namespace cordon
