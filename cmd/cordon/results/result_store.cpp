#include "results/result_store.hpp"

#include <malloc.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/unique_names.hpp"
#include "results/found_names.hpp"
#include "verdict/signature.hpp"

namespace cordon {

ResultStore::ResultStore(std::span<const Entry> entries, const RunOptions& options, Announce announce)
    : entries_(entries), options_(options), announce_(std::move(announce)), pages_(entries.size()) {
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    pages_[entry].listed = pages_[entry].is_partial = entries[entry].state == Entry::State::elsewhere;
    has_failure_ |=
        options.recorded && std::ranges::any_of(options.recorded->entries[entry].cases,
                                                [](const RecordedCase& one) { return one.result.fails_run(); });
  }
}

bool ResultStore::selects(std::size_t entry, const CaseResult& result) const {
  const Entry& source = entries_[entry];
  return source.serves_others || options_.filter.selects({source.reported_suite(), result.name, result.tags});
}

// A case that went wrong in a shared process may pass without the one that spoilt it. In a batch, such a case is
// unresolved.
bool ResultStore::selects_victim(std::size_t entry) const {
  if (!options_.past || !options_.filter.needs_past()) return false;
  const Policy policy = entries_[entry].overall_policy();
  const SuitePast& past = options_.past->of_suite(entries_[entry].reported_suite());
  return std::ranges::any_of(pages_[entry].cases, [&](const CaseRecord& one) {
    const Status last = named(past.of_case(one.result.name).status, Status::passed);
    const bool may_be_victim = policy.keeps_cases_together()
                                   ? is_bad(last)
                                   : policy.isolation == Isolation::batch && last == Status::unresolved;
    return may_be_victim && selects(entry, one.result);
  });
}

CaseRecord ResultStore::make_case(std::size_t entry, ListedCase listed) {
  const Entry& source = entries_[entry];
  CaseResult result{listed.id.name, std::move(listed.file), listed.line, std::move(listed.tags)};
  result.tags.insert(result.tags.end(), source.tags.begin(), source.tags.end());
  return {std::move(listed.id), std::move(result), &source.policy, {}, listed.availability};
}

void ResultStore::assign_policy(std::size_t entry, CaseRecord& one) {
  const Entry& source = entries_[entry];
  std::vector<bool> applies;
  applies.reserve(source.overrides.size());
  for (const Override& rule : source.overrides) {
    applies.push_back(rule.filter.selects({source.reported_suite(), one.result.name, one.result.tags}));
  }
  const auto [place, is_new] = pages_[entry].policies.try_emplace(applies, source.policy);
  Policy& policy = place->second;
  if (is_new) {
    for (std::size_t index = 0; index < applies.size(); ++index) {
      if (applies[index]) source.overrides[index].change.apply_to(policy);
    }
    policy.scale_timeouts(options_.timeout_scale);
  }
  one.policy = &policy;
  one.result.quarantine = policy.quarantine;
}

void ResultStore::announce_found(std::size_t entry, std::size_t count) {
  if (count > 0)
    announce_(event::CasesFound{entries_[entry].reported_suite(), pages_[entry].recognised.framework, count});
}

void ResultStore::enter_listing(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed) {
  EntryResults& page = pages_[entry];
  page.listed = true;
  page.recognised = recognised;
  page.whole_program = !entries_[entry].discovered;
  if (listed.empty()) {
    const bool has_none = recognised.result == Recognised::Result::listed;
    listed.push_back({{entries_[entry].name}, has_none ? Availability::filtered : Availability::runnable});
  }
  std::vector<std::string*> names;
  const auto is_unfiltered = [](const ListedCase& one) { return one.availability != Availability::filtered; };
  if (entries_[entry].names_its_case && std::any_of(listed.begin(), listed.end(), is_unfiltered))
    std::erase_if(listed, std::not_fn(is_unfiltered));
  page.cases.reserve(listed.size());
  for (ListedCase& one : listed)
    names.push_back(&page.cases.emplace_back(make_case(entry, std::move(one))).result.name);
  listed = std::vector<ListedCase>();
  for (std::string* const name : entries_[entry].names_its_case ? names : std::vector<std::string*>()) {
    *name = names.size() == 1 ? entries_[entry].name : entries_[entry].name + "/" + *name;
  }
  number_repeats(names);
  const bool ignores_status = selects_victim(entry);
  std::erase_if(page.cases, [&](CaseRecord& one) {
    if (one.availability != Availability::filtered) {
      if (page.is_self_listing() || selects(entry, one.result)) return false;
      const Candidate candidate{entries_[entry].reported_suite(), one.result.name, one.result.tags};
      if (ignores_status && options_.filter.could_select(candidate)) return false;
      page.whole_program &= one.availability == Availability::disabled;
    }
    page.unselected.push_back(std::move(one.result));
    return true;
  });
  for (CaseRecord& one : page.cases) assign_policy(entry, one);
  if (options_.shard) keep_own_shard(entry);
  for (CaseRecord& one : page.cases) {
    one.hidden = page.is_self_listing();
    page.runnable += one.availability != Availability::disabled ? 1 : 0;
  }
  page.filtered_out = page.unselected.size();
  if (page.cases.empty()) return;
  page.unselected = std::vector<CaseResult>();
  if (!page.is_self_listing()) announce_found(entry, page.cases.size());
}

void ResultStore::number_cases(std::size_t entry) {
  constexpr int bits_for_cases = 28;
  std::uint64_t order = std::uint64_t{entry} << bits_for_cases;
  for (CaseRecord& one : pages_[entry].cases) one.result.order = ++order;
}

void ResultStore::keep_own_shard(std::size_t entry) {
  EntryResults& page = pages_[entry];
  number_cases(entry);
  page.is_partial = 0 < std::erase_if(page.cases, [&](const CaseRecord& one) {
                      if (options_.shard->takes(entry, one.result.name, *one.policy)) return false;
                      page.whole_program &= one.availability == Availability::disabled;
                      return true;
                    });
}

void ResultStore::enter_unrun(std::size_t entry, Attempt attempt, bool regardless) {
  EntryResults& page = pages_[entry];
  if (attempt.verdict.status != Status::filtered && restore_whole(entry)) return;
  page.listed = true;
  CaseRecord one = make_case(entry, {{entries_[entry].name}});
  if (attempt.verdict.status == Status::filtered || (!regardless && !selects(entry, one.result))) {
    if (attempt.verdict.status == Status::filtered) one.result.attempts.push_back(std::move(attempt));
    page.unselected.push_back(std::move(one.result));
    page.filtered_out = 1;
    return;
  }
  assign_policy(entry, page.cases.emplace_back(std::move(one)));
  const bool matters = is_bad(attempt.verdict.status) && !page.cases.back().result.quarantine;
  if (options_.shard) keep_own_shard(entry);
  if (page.cases.empty()) {
    if (matters && !entries_[entry].discovered) unsplit_.push_back(entries_[entry].suite);
    return;
  }
  announce_found(entry, 1);
  enter_attempt(entry, 0, std::move(attempt));
  conclude(entry, 0);
}

std::vector<std::optional<std::uint32_t>> ResultStore::enter_found(std::size_t entry, std::vector<std::string> names,
                                                                   bool adds) {
  EntryResults& page = pages_[entry];
  names.insert(names.begin(), page.cases.front().result.name);
  std::vector<std::string*> pointers;
  pointers.reserve(names.size());
  for (std::string& name : names) pointers.push_back(&name);
  number_repeats(pointers);
  std::vector<std::string_view> known;
  known.reserve(page.cases.size());
  for (const CaseRecord& one : page.cases) known.emplace_back(one.result.name);
  std::vector<std::optional<std::uint32_t>> indexes = match_found_names(known, names);
  const bool selects_file = selects(entry, page.cases.front().result);
  std::size_t shown = 0;
  for (std::size_t place = 1; place < names.size() && adds; ++place) {
    if (const auto index = indexes[place]) {
      if (!is_point_number(names[place])) page.cases[*index].result.name = std::move(names[place]);
      continue;
    }
    indexes[place] = static_cast<std::uint32_t>(page.cases.size());
    CaseRecord& one = page.cases.emplace_back(make_case(entry, {{std::move(names[place])}}));
    assign_policy(entry, one);
    one.result.order = page.cases.front().result.order;
    one.hidden = !selects_file && !selects(entry, one.result);
    shown += one.hidden ? 0 : 1;
  }
  announce_found(entry, shown);
  return indexes;
}

void ResultStore::reveal(std::size_t entry, std::uint32_t index) {
  if (std::exchange(at(entry, index).hidden, false)) announce_found(entry, 1);
}

void ResultStore::enter_attempt(std::size_t entry, std::uint32_t index, Attempt attempt) {
  pages_[entry].started = true;
  CaseRecord& one = at(entry, index);
  if (attempt.verdict.cause == Cause::cancelled || attempt.verdict.cause == Cause::executor_lost) {
    pages_[entry].was_cut_short = one.result.is_provisional = true;
  }
  one.tally.add(std::move(attempt), one.result);
}

void ResultStore::enter_check(std::size_t entry, std::uint32_t index, Attempt attempt, Check check) {
  attempt.check = check;
  attempt.reported.clear();
  at(entry, index).result.attempts.push_back(std::move(attempt));
}

void ResultStore::set_aside(std::size_t entry, std::uint32_t index) {
  CaseRecord& one = at(entry, index);
  one.tally = {};
  const auto is_blocked = [](const Attempt& attempt) { return attempt.verdict.status == Status::blocked; };
  // A self-listing program may not name the case again.
  if (!pages_[entry].is_self_listing() && std::erase_if(one.result.attempts, is_blocked) > 0) one.result.deciding = 0;
  for (Attempt& attempt : one.result.attempts) {
    if (attempt.check == Check::none) attempt.check = Check::set_aside;
  }
}

void ResultStore::sort_into_buckets(std::size_t entry, CaseResult& result) {
  for (Attempt& attempt : result.attempts) {
    if (attempt.check != Check::none) continue;
    std::optional<Signature> signature = signature_of(attempt, entries_[entry].reported_suite(), result.name);
    if (!signature) continue;
    attempt.bucket = signature->id();
    if (find_bucket(buckets_, attempt.bucket) != nullptr) continue;
    buckets_.push_back({attempt.bucket, std::move(signature->diagnosis), std::move(signature->place)});
  }
}

void ResultStore::conclude(std::size_t entry, std::uint32_t index) {
  EntryResults& page = pages_[entry];
  CaseRecord& one = at(entry, index);
  if (std::exchange(one.concluded, true)) return;
  ++page.concluded;
  if (one.hidden) return;
  // No attempt came to replace it.
  one.result.attempts[one.result.deciding].check = Check::none;
  const bool runs_with_others = page.is_self_listing() || (one.policy != nullptr && one.policy->keeps_cases_together());
  one.result.is_provisional |= is_provisional_ || (page.was_cut_short && runs_with_others);
  page.has_provisional |= one.result.is_provisional;
  if (page.cases.size() > 1 && !page.is_self_listing() && !one.result.is_provisional &&
      !std::exchange(page.is_marked_with_size, true)) {
    one.result.entry_size = static_cast<std::uint32_t>(page.cases.size());
  }
  // A self-listing program's cases all end at once, and the last may be hidden.
  const bool is_last =
      page.is_self_listing() ? !std::exchange(page.is_marked_whole, true) : page.concluded == page.cases.size();
  if (is_last && !page.has_provisional) {
    const auto named_by_program = std::span(page.cases).subspan(page.is_self_listing() ? 1 : page.cases.size());
    one.result.ends_entry = static_cast<std::uint32_t>(std::ranges::count_if(named_by_program, &CaseRecord::hidden));
  }
  enter_reported(entry, one);
  publish(entry, one, false);
}

void ResultStore::publish(std::size_t entry, CaseRecord& one, bool is_restored) {
  const std::string& suite = entries_[entry].reported_suite();
  pages_[entry].went_wrong |= is_bad(one.result.status());
  has_failure_ |= one.result.fails_run();
  sort_into_buckets(entry, one.result);
  announce_(event::CaseFinished{suite, one.result, buckets_, is_restored});
  announce_found(entry, one.reported.size());
  for (const CaseResult& result : one.reported) announce_(event::CaseFinished{suite, result, buckets_, is_restored});
  if (options_.keeps_output) return;
  for (Attempt& attempt : one.result.attempts) {
    std::string().swap(attempt.out);
    std::string().swap(attempt.err);
  }
}

// Each bears its own name alone where its test is the whole suite, and so needs no other.
void ResultStore::enter_reported(std::size_t entry, CaseRecord& one) {
  const Attempt& whole = one.result.attempt();
  if (whole.reported.empty()) return;
  const EntryResults& page = pages_[entry];
  const bool is_whole_suite = page.recognised.result == Recognised::Result::one_case && !entries_[entry].discovered;
  for (const ReportedResult& part : whole.reported) {
    Attempt attempt{{Status::passed, Cause::none, Stage::unknown, part.message}, part.elapsed};
    if (part.failed && whole.verdict.status != Status::passed) {
      attempt.verdict = {Status::failed, Cause::assertion, Stage::unknown, part.message};
    }
    attempt.launch.route = Route::exec;
    attempt.slot = whole.slot;
    attempt.started = whole.started;
    one.reported.push_back({.name = is_whole_suite ? part.name : one.result.name + "/" + part.name,
                            .tags = one.result.tags,
                            .attempts = {std::move(attempt)},
                            .quarantine = one.result.quarantine,
                            .order = one.result.order,
                            .is_reported = true});
  }
  std::vector<std::string*> names{&one.result.name};
  for (CaseResult& result : one.reported) names.push_back(&result.name);
  number_repeats(names);
  for (Attempt& attempt : one.result.attempts) attempt.reported = std::vector<ReportedResult>();
}

void ResultStore::restore(std::size_t entry, CaseRecord& one, RecordedCase& recorded) {
  one.result = std::exchange(recorded.result, {});
  one.reported = std::move(recorded.reported);
  one.concluded = pages_[entry].started = true;
  ++pages_[entry].concluded;
  publish(entry, one, true);
}

void ResultStore::restore_listed(std::size_t entry) {
  if (!options_.recorded) return;
  std::unordered_map<std::string, RecordedCase*> by_name;
  for (RecordedCase& recorded : options_.recorded->entries[entry].cases) by_name[recorded.result.name] = &recorded;
  for (CaseRecord& one : pages_[entry].cases) {
    if (const auto found = by_name.extract(one.result.name)) restore(entry, one, *found.mapped());
  }
}

// No recorded result is lost, though no listing names it.
void ResultStore::restore_rest(std::size_t entry) {
  if (!options_.recorded) return;
  RecordedEntry& record = options_.recorded->entries[entry];
  EntryResults& page = pages_[entry];
  if (page.recognised.framework.empty()) page.recognised.framework = record.framework;
  std::erase_if(record.cases, [](const RecordedCase& one) { return one.result.attempts.empty(); });
  announce_found(entry, record.cases.size());
  for (RecordedCase& recorded : record.cases) restore(entry, page.cases.emplace_back(), recorded);
}

bool ResultStore::restore_whole(std::size_t entry) {
  if (!options_.recorded || !options_.recorded->entries[entry].ends_entry) return false;
  EntryResults& page = pages_[entry];
  if (options_.shard && !page.listed) options_.shard->takes(entry, entries_[entry].name, entries_[entry].policy);
  page.listed = true;
  page.cases.clear();
  page.filtered_out = *options_.recorded->entries[entry].ends_entry;
  restore_rest(entry);
  return true;
}

void ResultStore::conclude_unrun(std::size_t entry, std::uint32_t index, const Verdict& verdict) {
  CaseRecord& one = at(entry, index);
  if (one.concluded) return;
  if (one.result.attempts.empty()) {
    one.result.attempts.push_back({verdict});
  } else if (verdict.cause == Cause::cancelled) {
    one.result.notes.emplace_back("The run stopped before its last attempt.");
  }
  conclude(entry, index);
}

void ResultStore::close(std::size_t entry) {
  EntryResults& page = pages_[entry];
  for (std::uint32_t index = 0; index < page.cases.size(); ++index) {
    if (page.cases[index].availability == Availability::disabled) {
      conclude_unrun(entry, index, {Status::skipped, Cause::none, Stage::unknown, "disabled or hidden"});
      page.started = true;
    }
  }
}

// `filtered` and `not-run` speak of whole suites.
void ResultStore::close_suite(std::span<const std::size_t> entries, const std::optional<Verdict>& unreached,
                              SuiteResult& suite) {
  bool started = false;
  bool selected = false;
  for (const std::size_t entry : entries) {
    EntryResults& page = pages_[entry];
    if (!page.listed && !restore_whole(entry)) enter_listing(entry, {.result = Recognised::Result::self_listing}, {});
    if (page.is_self_listing() && !page.started && !page.cases.empty()) reveal(entry, 0);
    restore_rest(entry);
    suite.is_partial |= page.is_partial;
    for (std::size_t index = 0; index < page.cases.size(); ++index) {
      if (!page.cases[index].hidden || (index == 0 && page.cases.size() > 1)) continue;
      page.unselected.push_back({page.cases[index].result.name});
      ++page.filtered_out;
    }
    std::erase_if(page.cases, [](const CaseRecord& one) { return one.hidden; });
    started |= page.started && !page.cases.empty();
    selected |= !page.cases.empty();
  }
  if (!selected && (suite.is_partial || (options_.shard && !options_.shard->owns(entries.front())))) return;
  const Verdict stopped = started ? Verdict{Status::blocked, Cause::cancelled, Stage::unknown, "the run stopped first"}
                                  : Verdict{Status::not_run};
  const Verdict unrun = selected ? unreached.value_or(stopped) : Verdict{Status::filtered};
  for (const std::size_t entry : entries) {
    EntryResults& page = pages_[entry];
    if (suite.framework.empty()) suite.framework = page.recognised.framework;
    if (suite.why_exit_status_only.empty() && page.started)
      suite.why_exit_status_only = page.recognised.why_exit_status_only;
    if (selected) {
      suite.filtered_out += page.filtered_out;
    } else {
      announce_found(entry, page.unselected.size());
      for (CaseResult& result : page.unselected) page.cases.push_back({.result = std::move(result)});
      page.is_marked_whole = true;
      if (options_.shard) number_cases(entry);
    }
    if (started) close(entry);
    for (std::uint32_t index = 0; index < page.cases.size(); ++index) conclude_unrun(entry, index, unrun);
    if (entries.size() == 1) suite.cases.reserve(page.cases.size());
    for (CaseRecord& one : page.cases) {
      suite.cases.push_back(std::move(one.result));
      std::move(one.reported.begin(), one.reported.end(), std::back_inserter(suite.cases));
    }
    page = {};
  }
}

std::vector<SuiteResult> ResultStore::close_all(const std::optional<Verdict>& unreached) {
  // The cases are held twice for a moment, so what the largest batches left free goes back first.
  malloc_trim(0);
  std::vector<SuiteResult> suites;
  std::map<std::string_view, std::vector<std::size_t>> entries_of;
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    const std::string& name = entries_[entry].reported_suite();
    std::vector<std::size_t>& members = entries_of[name];
    if (members.empty()) suites.push_back({name});
    members.push_back(entry);
  }
  for (SuiteResult& suite : suites) close_suite(entries_of[suite.name], unreached, suite);
  std::erase_if(suites, [](const SuiteResult& suite) { return suite.cases.empty(); });
  return suites;
}

}  // namespace cordon
