// Turns an entry into jobs. It decides whether the program is listed at all, and which cases share a process.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "model/process_facts.hpp"
#include "results/case_collector.hpp"
#include "schedule/fixtures.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

class Planner {
 public:
  using Notify = std::function<void(std::size_t entry, std::string_view text)>;

  Planner(std::span<Entry> entries, const RunOptions& options, ResultStore& store, CaseCollector& collector,
          Scheduler& scheduler, Notify notify)
      : entries_(entries),
        options_(options),
        store_(store),
        collector_(collector),
        scheduler_(scheduler),
        notify_(std::move(notify)) {}

  // Returns the program that an executor must list, unless the entry could be settled without one.
  std::optional<Program> begin(std::size_t entry, const FixtureTracker& fixtures, const ResourcePool& resources);
  // Throws UsageError when the adapter refuses the program's arguments.
  void take_listing(std::size_t entry, JobReply reply);
  // Gives a result to an entry that is filtered, disabled or unusable. Returns false for one that is to run.
  bool settle_without_listing(std::size_t entry);
  // Makes jobs of the entry's cases that have no result yet.
  void plan(std::size_t entry);
  // Whether its turn would list a program that other entries share.
  [[nodiscard]] bool awaits_shared_listing(std::size_t entry) const;

 private:
  // The listing of a program that several discovered entries share. A name that occurs twice has no case.
  struct SharedListing {
    Recognised recognised;
    std::unordered_map<std::string, std::optional<ListedCase>> cases;
  };

  bool adopt_discovered(std::size_t entry, const SharedListing& listing);
  void add_cases(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed);
  std::vector<Job> jobs_for(std::size_t entry, const Policy& policy, const std::vector<std::uint32_t>& cases);

  std::span<Entry> entries_;
  const RunOptions& options_;
  ResultStore& store_;
  CaseCollector& collector_;
  Scheduler& scheduler_;
  Notify notify_;
  std::map<Program, SharedListing> shared_listings_;
};

}  // namespace cordon
