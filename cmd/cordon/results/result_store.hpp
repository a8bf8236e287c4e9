// Keeps the results of a run, and announces each case once. Other classes change them only through these methods.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "model/events.hpp"
#include "model/options.hpp"
#include "results/entry_results.hpp"
#include "results/resume_state.hpp"

namespace cordon {

using Announce = std::function<void(const Event&)>;

// A provisional result is reported, but `resume` runs its case again.
enum class Finality : std::uint8_t { final, provisional };

class ResultStore {
 public:
  ResultStore(std::span<const Entry> entries, OutputUse output_use, Announce announce);

  [[nodiscard]] const EntryResults& of(std::size_t entry) const { return results_[entry]; }
  [[nodiscard]] const CaseRecord& at(std::size_t entry, std::uint32_t index) const { return of(entry).cases[index]; }
  // Whether a case has gone wrong that is not in quarantine.
  [[nodiscard]] bool has_failure() const { return has_failure_; }
  // In the order in which they first showed.
  [[nodiscard]] const std::vector<Bucket>& buckets() const { return buckets_; }

  // Which cases there are.
  void set_cases(std::size_t entry, Selection selection);
  // More of the same listing, once all the entry's other cases have ended.
  void add_selection(std::size_t entry, Selection more);
  void add_cases(std::size_t entry, std::vector<CaseRecord> cases);
  void rename(std::size_t entry, std::uint32_t index, std::string name);
  // Shows a hidden case, since it has something to say.
  void reveal(std::size_t entry, std::uint32_t index);

  // What happened to a case.
  void add_attempt(std::size_t entry, std::uint32_t index, Attempt attempt);
  // Keeps an attempt that has no say in the verdict, even for a case that is concluded.
  void add_uncounted(std::size_t entry, std::uint32_t index, Attempt attempt, Check check);
  // A round is an attempt and its retries.
  void end_round(std::size_t entry, std::uint32_t index);
  // The case's next attempt replaces those that it has had. Any in which it was blocked are dropped.
  void set_aside(std::size_t entry, std::uint32_t index);
  void add_note(std::size_t entry, std::uint32_t index, std::string note);

  // Each of these announces its cases, unless they have been concluded before.
  void conclude(std::size_t entry, std::uint32_t index, Finality finality);
  // The verdict is for a case that has had no attempt.
  void conclude_unrun(std::size_t entry, std::uint32_t index, const Verdict& verdict, Finality finality);
  void conclude_disabled(std::size_t entry, Finality finality);

  // Results from before the run was resumed: of a listed case, and of cases that no listing has named.
  void restore(std::size_t entry, std::uint32_t index, RecordedCase recorded);
  void add_restored(std::size_t entry, const std::string& framework, std::vector<RecordedCase> cases);
  // For an entry whose cases will all be restored.
  void discard_listing(std::size_t entry, std::size_t filtered_out);

  // At the end of the run. Cases that are still hidden count as not selected.
  void unselect_hidden(std::size_t entry);
  std::vector<CaseResult> take_unselected(std::size_t entry);
  void move_results(std::size_t entry, std::vector<CaseResult>& into);

 private:
  CaseRecord& record(std::size_t entry, std::uint32_t index) { return results_[entry].cases[index]; }
  void announce_found(std::size_t entry, std::size_t count);
  void sort_into_buckets(std::size_t entry, CaseResult& result);
  void publish(std::size_t entry, CaseRecord& one, bool is_restored);

  std::span<const Entry> entries_;
  OutputUse output_use_;
  Announce announce_;
  std::vector<EntryResults> results_;
  std::vector<Bucket> buckets_;
  bool has_failure_ = false;
};

}  // namespace cordon
