// Reads the history of one variant.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/json_columns.hpp"
#include "history/packed_columns.hpp"
#include "model/entry.hpp"
#include "model/past.hpp"

namespace cordon {

struct CaseKey {
  std::string suite;
  std::string name;

  auto operator<=>(const CaseKey&) const = default;
};

struct CaseHistory {
  CaseKey key;
  bool absent = false;                // a later run of its whole suite did not have it
  std::vector<CaseOutcome> outcomes;  // the latest first

  // Null if the case was blocked or not run every time.
  [[nodiscard]] const CaseOutcome* last_verdict() const;
};

struct BucketHistory {
  // Gone once each of its cases has had a verdict without it; else new, if the latest run was the first to see it.
  Bucket bucket;
  RunId first_run = 0;
  RunId last_run = 0;
  CaseKey example;             // a case that was in it in the last run
  std::vector<CaseKey> cases;  // those in it; if it is gone, those that were in it
};

// Everything throws StoreError.
class HistoryReader {
 public:
  HistoryReader(Database& database, std::string variant) : database_(database), variant_(std::move(variant)) {}

  // The variant of the given run, or of the latest run.
  static std::optional<std::string> variant_of(Database& database, std::optional<RunId> run);

  [[nodiscard]] const std::string& variant() const { return variant_; }
  // Zero for a suite that is not stored.
  std::int64_t suite_id(std::string_view name);

  // The latest first, from `latest` back.
  std::vector<RunRecord> runs(std::size_t most, RunId latest = INT64_MAX);
  std::optional<RunRecord> run(RunId id);
  // From now on, passed attempts are read without their output.
  void skip_passed_output() { skips_passed_output_ = true; }
  // With `only`, just that case and its buckets.
  RunResult results(const RunRecord& run, const CaseKey* only = nullptr);
  // The cases that started before this one in its process, if it shared one.
  std::vector<std::string> predecessors(RunId run, const CaseKey& key);

  std::vector<StepDown> step_downs();
  std::vector<CaseHistory> cases();
  std::vector<BucketHistory> buckets();
  // The cases' last outcomes, as they were when the run `before` began.
  Past past_of(std::span<const Entry> entries, RunId before = INT64_MAX);
  // Fills CaseResult::history from the runs before this one: of the cases that went wrong, and with
  // `for_every_case` of the others too, unless they are too many for a report to show.
  void add_past_outcomes(RunResult& result, RunId run, bool for_every_case);

 private:
  // For each suite, the latest killed run that did not finish it, unless a later run has run all its cases.
  std::map<std::string, RunId> suites_left_by_kills(std::span<const Entry> entries, RunId before);
  void read_cases(RunId run, const CaseKey* only, std::span<SuiteResult> suites);

  Database& database_;
  std::string variant_;
  bool skips_passed_output_ = false;
};

}  // namespace cordon
