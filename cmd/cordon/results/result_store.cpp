#include "results/result_store.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/unique_names.hpp"
#include "verdict/signature.hpp"

namespace cordon {
namespace {

// Makes cases of the results that a case has reported by its calls. They are named after it, unless it is the whole
// suite.
void add_reported_cases(CaseRecord& one, bool is_whole_suite) {
  const Attempt& whole = one.result.attempt();
  if (whole.reported.empty()) return;
  for (const ReportedResult& part : whole.reported) {
    Attempt attempt{{Status::passed, Cause::none, Stage::unknown, part.message}, part.elapsed};
    if (part.failed && whole.verdict.status != Status::passed) {
      attempt.verdict = {Status::failed, Cause::assertion, Stage::unknown, part.message};
    }
    attempt.launch.route = Route::exec;
    attempt.slot = whole.slot;
    attempt.started = whole.started;
    one.reported.edit().push_back({.name = is_whole_suite ? part.name : one.result.name + "/" + part.name,
                                   .tags = one.result.tags,
                                   .attempts = {std::move(attempt)},
                                   .quarantine = one.result.quarantine,
                                   .order = one.result.order,
                                   .is_reported = true});
  }
  std::vector<std::string*> names{&one.result.name};
  for (CaseResult& result : one.reported) names.push_back(&result.name);
  number_repeats(names);
  for (Attempt& attempt : one.result.attempts) attempt.reported = {};
}

// Leaves the marks by which `resume` tells whether the entry has run in full, and whether its listing has shrunk.
void mark_for_resume(EntryResults& results, CaseResult& result) {
  const bool is_self_listing = results.is_self_listing();
  results.has_provisional |= result.is_provisional;
  if (results.cases.size() > 1 && !is_self_listing && !result.is_provisional &&
      !std::exchange(results.is_marked_with_size, true)) {
    result.entry_size = static_cast<std::uint32_t>(results.cases.size());
  }
  // A self-listing program's cases all end at once, and the last may be hidden.
  const bool is_last =
      is_self_listing ? !std::exchange(results.is_marked_whole, true) : results.concluded == results.cases.size();
  if (!is_last || results.has_provisional) return;
  const auto named_by_program = std::span(results.cases).subspan(is_self_listing ? 1 : results.cases.size());
  result.ends_entry = static_cast<std::uint32_t>(std::ranges::count_if(named_by_program, &CaseRecord::hidden));
}

// Gives the kernel the unused part of the vector's capacity. shrink_to_fit would first copy the rest.
void release_spare_pages(std::vector<CaseRecord>& cases) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* spare = cases.data() + cases.size();
  std::size_t size = (cases.capacity() - cases.size()) * sizeof(CaseRecord);
  if (std::align(page, page, spare, size) != nullptr) madvise(spare, size - size % page, MADV_DONTNEED);
}

}  // namespace

ResultStore::ResultStore(std::span<const Entry> entries, OutputUse output_use, Announce announce)
    : entries_(entries), output_use_(output_use), announce_(std::move(announce)), results_(entries.size()) {
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    results_[entry].listed = results_[entry].is_partial = entries[entry].state == Entry::State::elsewhere;
  }
}

void ResultStore::announce_found(std::size_t entry, std::size_t count) {
  if (count > 0) announce_(event::CasesFound{entries_[entry].reported_suite(), of(entry).recognised.framework, count});
}

void ResultStore::set_cases(std::size_t entry, Selection selection) {
  EntryResults& results = results_[entry] = {std::move(selection)};
  results.listed = true;
  results.filtered_out = results.unselected.size();
  for (CaseRecord& one : results.cases) {
    one.hidden = results.is_self_listing();
    results.runnable += one.availability != Availability::disabled ? 1 : 0;
  }
  if (!results.cases.empty()) results.unselected = std::vector<CaseResult>();
  if (!results.is_self_listing()) announce_found(entry, results.cases.size());
}

void ResultStore::add_selection(std::size_t entry, Selection more) {
  EntryResults& results = results_[entry];
  if (results.cases.empty()) {
    more.unselected = std::move(results.unselected);
    more.is_partial = results.is_partial;
    return set_cases(entry, std::move(more));
  }
  results.runnable += more.cases.size();
  add_cases(entry, std::move(more.cases));
}

void ResultStore::add_cases(std::size_t entry, std::vector<CaseRecord> cases) {
  const auto shown = std::ranges::count(cases, false, &CaseRecord::hidden);
  std::ranges::move(cases, std::back_inserter(results_[entry].cases));
  announce_found(entry, static_cast<std::size_t>(shown));
}

void ResultStore::rename(std::size_t entry, std::uint32_t index, std::string name) {
  record(entry, index).rename(std::move(name));
}

void ResultStore::reveal(std::size_t entry, std::uint32_t index) {
  if (std::exchange(record(entry, index).hidden, false)) announce_found(entry, 1);
}

void ResultStore::add_attempt(std::size_t entry, std::uint32_t index, Attempt attempt) {
  results_[entry].started = true;
  CaseRecord& one = record(entry, index);
  if (attempt.verdict.cause == Cause::cancelled || attempt.verdict.cause == Cause::executor_lost) {
    results_[entry].was_cut_short = one.result.is_provisional = true;
  }
  if (output_use_ == OutputUse::of_failures && attempt.verdict.status == Status::passed) attempt.out = attempt.err = {};
  one.tally.add(std::move(attempt), one.result);
}

void ResultStore::add_uncounted(std::size_t entry, std::uint32_t index, Attempt attempt, Check check) {
  attempt.check = check;
  attempt.reported = {};
  record(entry, index).result.attempts.push_back(std::move(attempt));
}

void ResultStore::end_round(std::size_t entry, std::uint32_t index) {
  record(entry, index).tally.end_round(at(entry, index).result);
}

void ResultStore::set_aside(std::size_t entry, std::uint32_t index) {
  CaseRecord& one = record(entry, index);
  one.tally = {};
  const auto is_blocked = [](const Attempt& attempt) { return attempt.verdict.status == Status::blocked; };
  // A self-listing program may not name the case again.
  if (!of(entry).is_self_listing() && std::erase_if(one.result.attempts, is_blocked) > 0) one.result.deciding = 0;
  for (Attempt& attempt : one.result.attempts) {
    if (attempt.check == Check::none) attempt.check = Check::set_aside;
  }
}

void ResultStore::add_note(std::size_t entry, std::uint32_t index, std::string note) {
  std::vector<std::string>& notes = record(entry, index).result.notes.edit();
  if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

void ResultStore::conclude(std::size_t entry, std::uint32_t index, Finality finality) {
  EntryResults& results = results_[entry];
  CaseRecord& one = results.cases[index];
  if (std::exchange(one.concluded, true)) return;
  ++results.concluded;
  if (one.hidden) return;
  // It may have been set aside, and then no attempt came to replace it.
  one.result.attempts[one.result.deciding].check = Check::none;
  const bool runs_with_others =
      results.is_self_listing() || (one.policy != nullptr && one.policy->keeps_cases_together());
  one.result.is_provisional |= finality == Finality::provisional || (results.was_cut_short && runs_with_others);
  one.result.fails_as_flaky = one.result.flaky && one.policy != nullptr && one.policy->fails_on_flaky;
  mark_for_resume(results, one.result);
  add_reported_cases(one, results.recognised.result == Recognised::Result::one_case && !entries_[entry].discovered);
  publish(entry, one, false);
}

void ResultStore::conclude_unrun(std::size_t entry, std::uint32_t index, const Verdict& verdict, Finality finality) {
  CaseRecord& one = record(entry, index);
  if (one.concluded) return;
  if (one.result.attempts.empty()) {
    one.result.attempts.push_back({verdict});
  } else if (verdict.cause == Cause::cancelled) {
    add_note(entry, index, "The run stopped before its last attempt.");
  }
  conclude(entry, index, finality);
}

void ResultStore::conclude_disabled(std::size_t entry, Finality finality) {
  for (std::uint32_t index = 0; index < of(entry).cases.size(); ++index) {
    if (at(entry, index).availability != Availability::disabled) continue;
    conclude_unrun(entry, index, {Status::skipped, Cause::none, Stage::unknown, "disabled or hidden"}, finality);
    results_[entry].started = true;
  }
}

void ResultStore::sort_into_buckets(std::size_t entry, CaseResult& result) {
  for (Attempt& attempt : result.attempts) {
    if (attempt.check != Check::none) continue;
    const std::optional<Signature> signature = signature_of(attempt, entries_[entry].reported_suite(), result.name);
    if (!signature) continue;
    attempt.bucket = signature->id();
    if (find_bucket(buckets_, attempt.bucket) == nullptr) buckets_.push_back(signature->bucket());
  }
}

void ResultStore::publish(std::size_t entry, CaseRecord& one, bool is_restored) {
  const std::string& suite = entries_[entry].reported_suite();
  results_[entry].went_wrong |= is_bad(one.result.status());
  has_failure_ |= one.result.fails_run();
  if (!is_restored) sort_into_buckets(entry, one.result);
  announce_(event::CaseFinished{suite, one.result, buckets_, is_restored});
  announce_found(entry, one.reported.size());
  for (const CaseResult& result : one.reported) announce_(event::CaseFinished{suite, result, buckets_, is_restored});
  for (Attempt& attempt : one.result.attempts) attempt.inputs = nullptr;
  if (output_use_ == OutputUse::all_at_end) return;
  for (Attempt& attempt : one.result.attempts) attempt.out = attempt.err = {};
}

void ResultStore::restore(std::size_t entry, std::uint32_t index, RecordedCase recorded) {
  CaseRecord& one = record(entry, index);
  one.rename(recorded.result.name);
  one.result = std::move(recorded.result);
  one.reported = std::move(recorded.reported);
  for (Bucket& bucket : recorded.buckets) {
    if (find_bucket(buckets_, bucket.id) == nullptr) buckets_.push_back(std::move(bucket));
  }
  one.concluded = results_[entry].started = true;
  ++results_[entry].concluded;
  publish(entry, one, true);
}

void ResultStore::add_restored(std::size_t entry, const std::string& framework, std::vector<RecordedCase> cases) {
  EntryResults& results = results_[entry];
  if (results.recognised.framework.empty()) results.recognised.framework = framework;
  announce_found(entry, cases.size());
  for (RecordedCase& recorded : cases) {
    results.cases.emplace_back();
    restore(entry, static_cast<std::uint32_t>(results.cases.size() - 1), std::move(recorded));
  }
}

void ResultStore::discard_listing(std::size_t entry, std::size_t filtered_out) {
  results_[entry].listed = true;
  results_[entry].cases.clear();
  results_[entry].filtered_out = filtered_out;
}

void ResultStore::unselect_hidden(std::size_t entry) {
  EntryResults& results = results_[entry];
  for (std::size_t index = 0; index < results.cases.size(); ++index) {
    // The program's own case counts only where it is the only one.
    if (!results.cases[index].hidden || (index == 0 && results.cases.size() > 1)) continue;
    results.unselected.push_back({results.cases[index].result.name});
    ++results.filtered_out;
  }
  std::erase_if(results.cases, [](const CaseRecord& one) { return one.hidden; });
}

std::vector<CaseResult> ResultStore::take_unselected(std::size_t entry) {
  results_[entry].is_marked_whole = true;
  return std::exchange(results_[entry].unselected, {});
}

void ResultStore::move_results(std::size_t entry, std::vector<CaseResult>& into) {
  // From the back, so that the records' memory can go back as the results take theirs.
  constexpr std::size_t records_per_release = 4096;
  const auto first = std::ssize(into);
  for (std::vector<CaseRecord>& cases = results_[entry].cases; !cases.empty(); cases.pop_back()) {
    if (cases.size() % records_per_release == 0) release_spare_pages(cases);
    CaseRecord& one = cases.back();
    std::move(std::reverse_iterator(one.reported.end()), std::reverse_iterator(one.reported.begin()),
              std::back_inserter(into));
    into.push_back(std::move(one.result));
  }
  std::reverse(into.begin() + first, into.end());
  results_[entry] = {};
}

}  // namespace cordon
