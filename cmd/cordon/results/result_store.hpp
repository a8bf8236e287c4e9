// Keeps the results of a run, and announces each case once.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "model/events.hpp"
#include "model/options.hpp"
#include "results/entry_results.hpp"
#include "results/resume_state.hpp"
#include "sources/shard.hpp"

namespace cordon {

using Announce = std::function<void(const Event&)>;

class ResultStore {
 public:
  ResultStore(std::span<const Entry> entries, const RunOptions& options, Announce announce);

  [[nodiscard]] const EntryResults& page(std::size_t entry) const { return pages_[entry]; }
  [[nodiscard]] CaseRecord& at(std::size_t entry, std::uint32_t index) { return pages_[entry].cases[index]; }

  void enter_listing(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed);
  // The entry is one case, which does not run. A filter can take it away, unless it is `regardless`.
  void enter_unrun(std::size_t entry, Attempt attempt, bool regardless);
  // For a self-listing program: takes the names of its cases, in order, and returns the index of each, after that of
  // the file's own. One that is new is added, or else has no index.
  std::vector<std::optional<std::uint32_t>> enter_found(std::size_t entry, std::vector<std::string> names, bool adds);
  // Shows the file's own case, or one that the filter left out, since it has something to say.
  void reveal(std::size_t entry, std::uint32_t index);

  void enter_attempt(std::size_t entry, std::uint32_t index, Attempt attempt);
  // Adds an attempt that does not count, even to a case that is concluded.
  void enter_check(std::size_t entry, std::uint32_t index, Attempt attempt, Check check);
  // The case's next attempt replaces those that it has had. Any in which it was blocked are dropped.
  void set_aside(std::size_t entry, std::uint32_t index);
  void conclude(std::size_t entry, std::uint32_t index);
  // None of the entry's cases will run again: the disabled ones are reported now.
  void close(std::size_t entry);

  // For a resumed run. Concludes the listed cases that have a recorded result.
  void restore_listed(std::size_t entry);
  // Takes all of the entry's cases from the record, if none is missing there.
  bool restore_whole(std::size_t entry);
  // While set, what is concluded is provisional.
  void set_provisional(bool is_provisional) { is_provisional_ = is_provisional; }

  // Reports what the run did not reach, with the verdict if one is given, and hands everything over.
  std::vector<SuiteResult> close_all(const std::optional<Verdict>& unreached = {});
  // Suites that went wrong before this shard could find its cases in them.
  [[nodiscard]] const std::vector<std::string>& unsplit() const { return unsplit_; }
  // Whether a case has gone wrong that is not in quarantine.
  [[nodiscard]] bool has_failure() const { return has_failure_; }
  // In the order in which they first showed.
  [[nodiscard]] std::vector<Bucket>& buckets() { return buckets_; }

 private:
  void sort_into_buckets(std::size_t entry, CaseResult& result);
  [[nodiscard]] bool selects(std::size_t entry, const CaseResult& result) const;
  [[nodiscard]] bool selects_victim(std::size_t entry) const;
  CaseRecord make_case(std::size_t entry, ListedCase listed);
  void assign_policy(std::size_t entry, CaseRecord& one);
  void announce_found(std::size_t entry, std::size_t count);
  void enter_reported(std::size_t entry, CaseRecord& one);
  void conclude_unrun(std::size_t entry, std::uint32_t index, const Verdict& verdict);
  void close_suite(std::span<const std::size_t> entries, const std::optional<Verdict>& unreached, SuiteResult& suite);
  void number_cases(std::size_t entry);
  void keep_own_shard(std::size_t entry);
  void publish(std::size_t entry, CaseRecord& one, bool is_restored);
  void restore(std::size_t entry, CaseRecord& one, RecordedCase& recorded);
  void restore_rest(std::size_t entry);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  Announce announce_;
  std::vector<EntryResults> pages_;
  std::vector<Bucket> buckets_;
  bool has_failure_ = false;
  bool is_provisional_ = false;
  std::vector<std::string> unsplit_;
};

}  // namespace cordon
