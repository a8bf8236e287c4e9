#include "results/resumer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/usage_error.hpp"
#include "sources/shard.hpp"

namespace cordon {

Resumer::Resumer(std::span<const Entry> entries, const RunOptions& options, ResultStore& store)
    : entries_(entries), state_(options.resume_state.get()), shard_(options.shard.get()), store_(store) {
  has_failure_ = state_ != nullptr && std::ranges::any_of(state_->entries, [](const RecordedEntry& entry) {
                   return std::ranges::any_of(entry.cases, &CaseResult::fails_run, &RecordedCase::result);
                 });
}

bool Resumer::never_came_to_run(std::size_t entry) const {
  if (state_ == nullptr || state_->entries[entry].cases.size() != 1) return false;
  const RecordedEntry& recorded = state_->entries[entry];
  return recorded.framework.empty() || recorded.cases.front().result.attempt().verdict.cause == Cause::listing;
}

void Resumer::restore_listed(std::size_t entry) {
  if (state_ == nullptr) return;
  RecordedEntry& recorded = state_->entries[entry];
  const EntryResults& results = store_.of(entry);
  // The cases that are gone may be the ones that still have to run.
  if (!recorded.ends_entry && results.cases.size() + results.unchanged < recorded.size) {
    throw UsageError(
        fmt::format("cannot resume: {} had {} cases to run, and has {} now; give it the environment and the files that "
                    "it had, or start a new run",
                    entries_[entry].suite, recorded.size, results.cases.size()));
  }
  if (results.is_self_listing()) return;
  std::unordered_map<std::string, RecordedCase*> by_name;
  for (RecordedCase& one : recorded.cases) by_name[one.result.name] = &one;
  for (std::uint32_t index = 0; index < results.cases.size(); ++index) {
    if (const auto found = by_name.extract(results.cases[index].result.name))
      store_.restore(entry, index, std::exchange(*found.mapped(), {}));
  }
  std::erase_if(recorded.cases, [](const RecordedCase& one) { return one.result.attempts.empty(); });
}

bool Resumer::restore_whole(std::size_t entry) {
  if (state_ == nullptr || !state_->entries[entry].ends_entry) return false;
  // The shard's checksum covers every entry, as it did before the run was resumed.
  if (shard_ != nullptr && !store_.of(entry).listed) shard_->takes(entry, entries_[entry].name, entries_[entry].policy);
  store_.discard_listing(entry, *state_->entries[entry].ends_entry);
  restore_rest(entry);
  return true;
}

void Resumer::restore_rest(std::size_t entry) {
  if (state_ == nullptr) return;
  store_.add_restored(entry, state_->entries[entry].framework, std::exchange(state_->entries[entry].cases, {}));
}

}  // namespace cordon
