// Brings each entry's cases into the store, through four steps: selection, sharding, --changed and resuming.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/case_selector.hpp"
#include "results/result_store.hpp"
#include "results/resumer.hpp"

namespace cordon {

class CaseCollector {
 public:
  CaseCollector(std::span<const Entry> entries, const RunOptions& options, ResultStore& store)
      : entries_(entries), options_(options), store_(store) {}

  // Afterwards, the cases that are not concluded are those to run. Throws UsageError if the run cannot be resumed.
  void add_listed(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed);
  // With --changed: adds the cases that were left out, but whose inputs have changed since. False if there are none.
  bool add_changed_since(std::size_t entry);
  // The entry is one case, which does not run. The filter can take it away, unless it `ignores_filter`.
  void add_unrun(std::size_t entry, Attempt attempt, bool ignores_filter);
  // Takes the names that a self-listing program gave as it ran. Returns the store's index for the program's own case,
  // and then for each of those. A name that is new has no index, unless it `adds_new`.
  std::vector<std::optional<std::uint32_t>> add_found(std::size_t entry, std::vector<std::string> names, bool adds_new);

  // At the end of the run: gives the store what it still lacks of the entry, which may never have had its turn.
  void complete(std::size_t entry);
  // Then, for a suite in which nothing is selected: its cases are reported after all, as filtered.
  void add_unselected(std::size_t entry);

  [[nodiscard]] Resumer& resumer() { return resumer_; }
  // Suites that could not be listed, so that this shard could not find its cases in them.
  [[nodiscard]] const std::vector<std::string>& unlisted_suites() const { return unlisted_suites_; }

 private:
  Selection own_shard(std::size_t entry, Selection selection);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  ResultStore& store_;
  CaseSelector selector_{entries_, options_};
  Resumer resumer_{entries_, options_, store_};
  std::vector<std::string> unlisted_suites_;
};

}  // namespace cordon
