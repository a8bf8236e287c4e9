// The history's `details` columns, which hold as JSON the fields that few rows have or few queries need. No I/O.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history/store.hpp"
#include "model/result.hpp"

namespace cordon {

struct FileBuild {
  std::string path;
  std::string build;
  bool is_made_by_run = false;  // so a clean-up may have removed it
};

struct SuiteRemark {
  std::string suite;
  std::string text;
};

// The first case of a bucket that a run announced, which is the one whose stack its console showed.
struct BucketOpener {
  std::string bucket;
  std::string suite;
  std::string name;
};

// A run without its cases.
struct RunRecord {
  RunId id = 0;
  std::string folder;              // where cordon was started; it may be relative to the store's
  std::vector<std::string> words;  // after `cordon run`
  std::uint32_t shuffle_seed = 0;
  std::size_t slots = 1;
  bool finished = false;
  bool has_results = true;
  Counts counts;
  RunResult result;                           // with no suites
  std::vector<SuiteRemark> exit_status_only;  // SuiteResult::why_exit_status_only
  std::vector<BucketOpener> bucket_openers;
  // For `resume`.
  std::string plan;  // a digest of its entries
  std::vector<FileBuild> files;
  std::vector<std::string> buckets_before;  // the ids of those that were not gone when it began
  std::vector<std::size_t> begun_setups;    // entries whose results an earlier resume has dropped
  // The suites that the run may run cases of, which `--failed` needs after kill -9. Cleared when the run finishes.
  std::vector<std::string> planned_suites;
};

// Empty when every field has its default.
std::string details_of(const Attempt& attempt);
std::string details_of(const CaseResult& result);
std::string details_of(const RunRecord& run);

// Keys that are missing or unknown are skipped. They throw StoreError.
void read_details(std::string_view details, Attempt& attempt);
void read_details(std::string_view details, CaseResult& result);
void read_details(std::string_view details, RunRecord& run);

}  // namespace cordon
