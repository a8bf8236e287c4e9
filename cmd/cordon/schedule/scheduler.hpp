// Decides which job starts next. No I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "model/entry.hpp"
#include "model/job.hpp"
#include "model/past.hpp"
#include "schedule/rank_set.hpp"
#include "schedule/resource_pool.hpp"

namespace cordon {

// An empty one accepts every job.
using JobFilter = std::function<bool(const Job&)>;

struct GrantedJob {
  Job job;
  Grant grant;
};

// ctest with one job keeps the order of declaration, and tests come to depend on that.
inline bool keeps_declared_order(const Entry& entry, std::size_t slots) {
  return slots == 1 && entry.rules.keeps_order_with_one_job;
}

class Scheduler {
 public:
  // An entry starts with a job that lists it, once those in its `after` have ended. Entries that failed
  // lately go first. After that they are ordered by cost, by length and as declared. A seed shuffles them instead.
  Scheduler(std::span<const Entry> entries, ResourcePool& resources, std::size_t slots, std::uint32_t shuffle_seed,
            const Past* past = nullptr);

  void add(Job job);
  void add_first(Job job);
  // Listings come first, so that the size of the run is soon known, but not those of programs that an earlier entry may
  // build. Then come jobs that failed lately. After that a slot stays with the entry whose fork server it has, or
  // turns to one that no other slot is running.
  std::optional<GrantedJob> take(std::size_t slot, const JobFilter& accepts = {});
  // The same, but it is granted only memory: the job is queued behind another, and inherits the rest from that one.
  std::optional<GrantedJob> take_to_follow(std::size_t slot, const JobFilter& accepts);
  // For a job that has not begun. It releases its grant, and is the next of its entry.
  void give_back(const GrantedJob& granted);
  // For a job that needs another executor. It keeps its grant, and goes before all others.
  void hold(GrantedJob granted) { held_.push_back(std::move(granted)); }
  [[nodiscard]] bool has_jobs() const { return !with_jobs_.empty() || !held_.empty(); }
  // How many jobs are waiting or running.
  [[nodiscard]] std::size_t unfinished() const { return unfinished_; }
  // Returns whether that was the entry's last job.
  bool finish(const GrantedJob& granted);

 private:
  struct Queue {
    std::size_t entry = 0;
    std::list<Job> jobs;
    std::size_t running = 0;
    std::size_t waits_for = 0;
    std::vector<std::size_t> followers;
  };

  void open(std::size_t entry);
  std::optional<GrantedJob> choose(std::size_t slot, const JobFilter& accepts, bool follows);
  [[nodiscard]] const std::string* lock_awaited_by(const Queue& queue) const;
  std::optional<GrantedJob> take_from(std::size_t rank, const JobFilter& accepts, bool follows);

  std::span<const Entry> entries_;
  ResourcePool& resources_;
  std::vector<Queue> queues_;  // by rank
  std::list<GrantedJob> held_;
  std::vector<std::size_t> rank_of_;
  RankSet with_jobs_;
  RankSet to_list_early_;
  RankSet failed_lately_;
  std::vector<std::optional<std::size_t>> last_rank_of_slot_;
  std::size_t unfinished_ = 0;
};

}  // namespace cordon
