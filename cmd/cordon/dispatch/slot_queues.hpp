// The work that each slot has in flight, and the executor that it goes to.
#pragma once

#include <deque>
#include <vector>

#include "dispatch/pending_job.hpp"
#include "executors/executor_pool.hpp"
#include "schedule/fixtures.hpp"
#include "sources/builds.hpp"

namespace cordon {

// A lane's first job runs, and holds the grant for all. The others wait at the executor.
class SlotQueues {
 public:
  SlotQueues(std::span<const Entry> entries, const RunOptions& options, ExecutorPool& pool, FixtureTracker& fixtures)
      : entries_(entries), options_(options), pool_(pool), fixtures_(fixtures), lanes_(options.slots) {}

  [[nodiscard]] std::size_t size() const { return lanes_.size(); }
  [[nodiscard]] std::size_t busy() const { return busy_; }
  [[nodiscard]] std::size_t depth(std::size_t slot) const { return slot < size() ? lanes_[slot].works.size() : 0; }
  [[nodiscard]] PendingJob& first(std::size_t slot) { return lanes_[slot].works.front(); }
  [[nodiscard]] bool is_withdrawing(std::size_t slot) const { return lanes_[slot].is_withdrawing; }

  void send(std::size_t slot, GrantedJob granted, List request);
  void send(std::size_t slot, GrantedJob granted, Run request);
  // Whether the report was about a fixture's set-up that was sent ahead of the first job.
  bool takes(std::size_t slot, const Report& report);
  PendingJob take_first(std::size_t slot);
  PendingJob take_last(std::size_t slot);
  // Asks for the jobs that have not begun, until `end_withdrawal`.
  void withdraw(std::size_t slot);
  void end_withdrawal(std::size_t slot) { lanes_[slot].is_withdrawing = false; }

  // For work that has its answer: a set-up is kept for an executor that may replace this one, and a job that ran
  // without its fixture loses its result.
  void note_fixture(std::size_t slot, PendingJob& work);
  // Sets the slot's executor aside, if it serves a fixture.
  void return_executor(std::size_t slot, const PendingJob& work, bool keeps_processes);
  // Where fixtures hold every executor, one of those is put in the slot, until `return_executor`.
  std::optional<std::size_t> borrow_spare(std::size_t slot);

 private:
  struct Lane {
    std::deque<PendingJob> works;
    bool is_withdrawing = false;
  };

  PendingJob& add(std::size_t slot, GrantedJob granted, const Program& program, Supervision& supervision);
  void borrow_executor(std::size_t slot, FixtureTracker::SharedExecutor& shared, PendingJob& work,
                       Supervision& supervision);
  const std::vector<ExpectedBuild>& builds_for(const Job& job, const Program& program);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  ExecutorPool& pool_;
  FixtureTracker& fixtures_;
  std::vector<Lane> lanes_;
  Builds builds_;
  std::map<std::size_t, std::vector<ExpectedBuild>> expected_builds_;  // by entry
  std::size_t busy_ = 0;
  std::uint64_t requests_made_ = 0;
};

}  // namespace cordon
