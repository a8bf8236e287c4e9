#include "results/case_collector.hpp"

#include "base/unique_names.hpp"
#include "results/changes.hpp"
#include "results/found_names.hpp"
#include "results/sharding.hpp"

namespace cordon {

Selection CaseCollector::own_shard(std::size_t entry, Selection selection) {
  if (options_.shard) keep_own_shard(*options_.shard, entry, selection);
  return selection;
}

void CaseCollector::add_listed(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed) {
  Selection selection = own_shard(entry, selector_.select(entry, recognised, std::move(listed)));
  if (options_.changes) options_.changes->leave_out(entry, entries_[entry], selection, options_.list_only);
  store_.set_cases(entry, std::move(selection));
  resumer_.restore_listed(entry);
  if (store_.of(entry).is_self_listing()) resumer_.restore_whole(entry);
}

bool CaseCollector::add_changed_since(std::size_t entry) {
  Selection late = options_.changes->take_back(entry, entries_[entry]);
  if (late.cases.empty()) return false;
  store_.add_selection(entry, std::move(late));
  return true;
}

void CaseCollector::add_unrun(std::size_t entry, Attempt attempt, bool ignores_filter) {
  const bool is_filtered = attempt.verdict.status == Status::filtered;
  if (!is_filtered && resumer_.restore_whole(entry)) return;
  CaseRecord one = selector_.make_case(entry, entries_[entry].name);
  if (is_filtered || (!ignores_filter && !selector_.selects(entry, one.result))) {
    if (is_filtered) one.result.attempts.push_back(std::move(attempt));
    one.result.quarantine.reset();  // no policy applies to a case that is not selected
    return store_.set_cases(entry, {.unselected = {std::move(one.result)}});
  }
  const bool fails_run = is_bad(attempt.verdict.status) && !one.result.quarantine;
  store_.set_cases(entry, own_shard(entry, {.cases = {std::move(one)}}));
  if (store_.of(entry).cases.empty()) {
    if (fails_run && !entries_[entry].discovered) unlisted_suites_.push_back(entries_[entry].suite);
    return;
  }
  store_.add_attempt(entry, 0, std::move(attempt));
  store_.conclude(entry, 0, Finality::final);
}

std::vector<std::optional<std::uint32_t>> CaseCollector::add_found(std::size_t entry, std::vector<std::string> names,
                                                                   bool adds_new) {
  const std::vector<CaseRecord>& cases = store_.of(entry).cases;
  names.insert(names.begin(), cases.front().result.name);
  std::vector<std::string*> pointers;
  for (std::string& name : names) pointers.push_back(&name);
  number_repeats(pointers);
  std::vector<std::string_view> known;
  for (const CaseRecord& one : cases) known.emplace_back(one.result.name);
  std::vector<std::optional<std::uint32_t>> indexes = match_found_names(known, names);
  const bool selects_program = selector_.selects(entry, cases.front().result);
  std::vector<CaseRecord> added;
  for (std::size_t place = 1; place < names.size() && adds_new; ++place) {
    if (const auto index = indexes[place]) {
      if (!is_point_number(names[place])) store_.rename(entry, *index, std::move(names[place]));
      continue;
    }
    indexes[place] = static_cast<std::uint32_t>(cases.size() + added.size());
    CaseRecord& one = added.emplace_back(selector_.make_case(entry, std::move(names[place])));
    one.result.order = cases.front().result.order;
    one.hidden = !selects_program && !selector_.selects(entry, one.result);
  }
  store_.add_cases(entry, std::move(added));
  return indexes;
}

void CaseCollector::complete(std::size_t entry) {
  const EntryResults& results = store_.of(entry);
  if (!results.listed && !resumer_.restore_whole(entry))
    store_.set_cases(entry,
                     own_shard(entry, selector_.select(entry, {.result = Recognised::Result::self_listing}, {})));
  if (results.is_self_listing() && !results.started && !results.cases.empty()) store_.reveal(entry, 0);
  resumer_.restore_rest(entry);
  store_.unselect_hidden(entry);
}

void CaseCollector::add_unselected(std::size_t entry) {
  std::vector<CaseRecord> cases;
  for (CaseResult& result : store_.take_unselected(entry)) cases.push_back({.result = std::move(result)});
  if (options_.shard) number_for_merge(entry, cases);
  store_.add_cases(entry, std::move(cases));
}

}  // namespace cordon
