// Writes a run into the history as it goes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "history/input_records.hpp"
#include "history/reader.hpp"
#include "history/retention.hpp"
#include "isolation/secrets.hpp"
#include "model/events.hpp"

namespace cordon {

class Recorder final : public Observer {
 public:
  // `run` says how it was started.
  Recorder(Database& database, RunRecord run, Retention retention = {});

  // Call one of these two first. Both throw StoreError.
  // Stores that the run has begun, so that it can be resumed from now on.
  RunId begin();
  // Marks a stored run as unfinished again, and deletes these results, given by suite and case.
  void reopen(std::span<const std::pair<std::string, std::string>> dropped);
  // Forgets a run that was refused before any case had ended. Returns whether it did.
  bool discard();
  // Records the build of a file that the run uses. It is stored with the next results.
  void note_file(const std::string& path, const std::string& build);

  // After an error it stores nothing more, and `finish` throws that.
  void observe(const Event& event, Duration now) override;
  // Stores the rest, and gives the buckets their state. Throws StoreError.
  RunId finish(RunResult& result);

 private:
  struct Suite {
    std::int64_t id = 0;  // zero until it is stored
    std::string framework;
  };
  using Suites = std::map<std::string, Suite, std::less<>>;

  // The cases that a slot's process has started.
  struct Process {
    Suites::iterator suite;
    std::string names;  // packed
    std::size_t count = 0;
  };

  struct RowRange {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  HistoryReader reader() { return {database_, run_.result.variant}; }
  Suites::iterator suite_named(std::string_view name);
  void note_start(const event::CaseStarted& started);
  void note_end(std::size_t slot);
  void flush(Duration now, bool commits = true);

  // These need a transaction.
  void write_pending();
  std::int64_t id_of(Suites::iterator suite);
  void write_attempt(std::int64_t suite, const CaseResult& result, std::size_t number);
  void write_late_attempts(std::int64_t suite, CaseResult result, RowRange stored);
  void write_case(Suites::iterator suite, CaseResult& result);
  void write_suite(const SuiteResult& result, std::int64_t place);
  void settle_buckets(std::vector<Bucket>& buckets);
  void forget_outcome(std::int64_t suite, const std::string& name);

  Database& database_;
  RunRecord run_;
  Retention retention_;
  Secrets secrets_;
  InputRecordWriter input_records_{database_};
  Suites suites_;
  std::vector<Process> running_;  // by slot
  std::vector<Process> pending_processes_;
  std::vector<std::pair<Suites::iterator, CaseResult>> pending_cases_;
  std::size_t pending_bytes_ = 0;
  std::int64_t rows_ = 0;
  std::size_t flushes_ = 0;
  Duration last_flush_{};
  std::map<CaseKey, RowRange> rows_of_faults_;
  std::map<std::string, Bucket> buckets_;  // of this run
  bool has_slow_case_ = false;             // among the pending
  bool has_new_details_ = false;
  std::optional<std::string> error_;
};

}  // namespace cordon
