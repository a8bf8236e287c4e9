// Runs jobs on other machines. It queues jobs ahead to hide the round trip, and a lost executor's job starts over.
#pragma once

#include <algorithm>

#include "dispatch/pipelining.hpp"
#include "dispatch/pool_dispatcher.hpp"
#include "dispatch/remote/fixture_replay.hpp"
#include "dispatch/remote/remote_executors.hpp"
#include "sources/builds.hpp"

namespace cordon {

class RemoteDispatcher final : public PoolDispatcher {
 public:
  using PoolDispatcher::PoolDispatcher;

  bool handle_event() override;
  [[nodiscard]] std::optional<JobFilter> vacancy(std::size_t slot) const override;
  [[nodiscard]] std::optional<JobFilter> room_in_queue(std::size_t slot) const override;
  [[nodiscard]] bool awaits_executors() const override { return !executors_.health().is_hopeless(); }
  [[nodiscard]] std::optional<std::string> outage() const override { return executors_.last_failure(); }
  void move_files(std::size_t slot, MoveFiles files) override { pool.send(slot, std::move(files)); }
  void shut_down() override;

 private:
  // From a slot's first job until it is idle again.
  struct BusySlot {
    Sandbox sandbox;  // queued jobs must have the same
    bool is_withdrawing = false;
    std::optional<Run> setup;  // the job's request, if it sets up a fixture
    FixtureReplay replay;
  };

  void on_greeting(Executor& executor) override { executors_.probe(executor); }
  void on_report(Executor& executor, Report report) override;
  void on_exit(Executor& executor, Ending ending, const std::string& why) override;
  void on_tick() override;
  void prepare(std::size_t slot, PendingJob& pending, Request& request) override;
  void review(std::size_t slot, PendingJob& pending) override;
  void return_executor(std::size_t slot, std::size_t entry, bool keeps_processes) override;

  [[nodiscard]] bool is_last(std::size_t slot) const { return slot + 1 == options.slots; }
  [[nodiscard]] bool has_executor_for(std::size_t slot, const Job& job) const;
  [[nodiscard]] std::optional<std::size_t> spare_holder(std::size_t slot) const;
  const std::vector<ExpectedBuild>& expected_builds(const Job& job, const Program& program);
  void choose_executor(std::size_t slot, PendingJob& pending, Request& request);
  void join_fixture(std::size_t slot, PendingJob& pending, Supervision& supervision);
  void fail_over(const Executor& executor, Ending ending, const std::string& why);

  RemoteExecutors executors_{options, pool, listener};
  std::vector<BusySlot> slots_{options.slots};
  PipelineDepth depth_;
  Builds builds_;
  std::map<std::size_t, std::vector<ExpectedBuild>> expected_builds_;  // by entry
  std::map<std::size_t, std::vector<FixtureSetup>> setups_;            // by holder
  std::set<std::size_t> lost_nodes_;                                   // that have had their notice
  const bool has_fixtures_ = std::ranges::any_of(entries, &Entry::has_fixtures);
  std::optional<std::size_t> lender_;  // the holder whose executor the last slot has borrowed
  Duration last_busy_{};
  bool has_begun_ = false;
  bool has_told_of_wait_ = false;
  bool is_borrowing_ = false;  // from holders, until another executor is ready
};

}  // namespace cordon
