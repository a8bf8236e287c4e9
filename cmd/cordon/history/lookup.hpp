// What the verbs that read the history share: finding the store, and the case that a user means.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "history/reader.hpp"

namespace cordon {

struct StoreChoice {
  std::filesystem::path folder;        // empty: the latest in or just below the current folder
  std::optional<std::string> variant;  // none: that of the latest run
  std::optional<RunId> run;
};

// Nothing when there is no store.
std::optional<std::filesystem::path> find_state_folder(const StoreChoice& choice);

// Throws UsageError when there is no such history, or it cannot be read.
void read_history(const StoreChoice& choice, const std::function<void(HistoryReader&)>& read);

// Both throw UsageError. `advice` follows the error.
void require_results(const RunRecord& run);
void enter_folder_of_run(const std::filesystem::path& folder, std::string_view advice = {});

// The cases of that name; failing that, those whose names hold the text or match it as a glob.
// `suite`, unless it is empty, is matched like `suite:` in a filter.
std::vector<CaseHistory> cases_matching(std::vector<CaseHistory> cases, const std::string& text,
                                        const std::string& suite);
// Of several, the one that went wrong. Throws UsageError if more than one remains.
CaseHistory only_case(std::vector<CaseHistory> cases, const std::string& text);

struct StoredCase {
  CaseKey key;
  RunRecord run;
  RunResult result;  // of that case alone; it has no suite once the run's results have been dropped
};

// `text` names a case or a bucket. The run is the one given, or else the last in which the case had its turn.
// Nothing when no case matches. Throws UsageError.
std::optional<StoredCase> find_stored_case(HistoryReader& history, const std::string& text, const std::string& suite,
                                           std::optional<RunId> run);

// `cordon debug`, with the options that lead it to this history.
std::string debug_command_for(const std::filesystem::path& folder, const std::optional<std::string>& variant = {});

// "run 7, of 2026-03-01 14:05"
std::string heading_of(const RunRecord& run);

// "2026-03-01 14:05", in local time.
std::string local_time(std::chrono::system_clock::time_point time);

}  // namespace cordon
