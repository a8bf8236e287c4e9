// The results that a resumed run starts with. No I/O.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "model/result.hpp"

namespace cordon {

struct RecordedCase {
  CaseResult result;
  std::vector<CaseResult> reported;
  std::vector<Bucket> buckets;  // of its attempts, which cannot be diagnosed again
};

struct RecordedEntry {
  std::string framework;
  std::vector<RecordedCase> cases;          // that the store has not yet been given
  std::optional<std::uint32_t> ends_entry;  // as in CaseResult; set when none of its cases is missing
  std::uint32_t size = 0;                   // CaseResult::entry_size
  bool starts_over = false;                 // a set-up whose cleanup is due, even after --fail-fast
};

struct ResumeState {
  std::chrono::system_clock::time_point started;
  Duration elapsed{};
  std::vector<RecordedEntry> entries;
  std::vector<std::pair<std::string, std::string>> dropped;  // suite and case, of the stored results that do not stand
};

// Whether a run that wrote its reports has anything left to do.
bool has_work_left(const RunResult& run);

// What stands of `stored`. A fixture with work left is set up and cleaned up again. `uses_fixtures` says, by entry,
// whether it needs one and has a case selected.
ResumeState make_resume_state(RunResult stored, std::span<const Entry> entries, const std::vector<bool>& uses_fixtures);

}  // namespace cordon
