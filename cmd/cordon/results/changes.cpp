#include "results/changes.hpp"

#include <algorithm>

namespace cordon {
namespace {

bool is_disabled_case(const CaseRecord& one) { return one.availability == Availability::disabled; }

// The cases of one process share its record, and one that fails may have kept the others from doing all that they do.
std::string_view doubt_about(const Job& job, const EntryResults& results,
                             std::span<const std::optional<std::uint32_t>> cases,
                             std::span<const std::optional<Attempt>> attempts) {
  if (job.retries_done > 0) return "it needed a retry";
  if (job.restarts.count > 0) return "its process did not run all its cases";
  if (attempts.size() == 1)
    return attempts[0] && attempts[0]->verdict.status == Status::skipped ? "it was skipped" : "";
  for (std::size_t place = 0; place < attempts.size(); ++place) {
    const Policy* const policy = cases[place] ? results.cases[*cases[place]].policy : job.policy;
    if (!attempts[place] || is_bad(attempts[place]->verdict.status) || policy->expects_failure)
      return "a case of its process did not pass";
    if (policy->always_runs && results.is_self_listing()) return "always_run is set";
  }
  return {};
}

}  // namespace

const InputRecord* Changes::record_of(const Entry& source, const CaseRecord& one) const {
  const auto suite = records_.find(source.reported_suite());
  if (suite == records_.end()) return nullptr;
  const auto found = suite->second.find(one.result.name);
  return found == suite->second.end() ? nullptr : &found->second;
}

std::string Changes::why_run(const OfEntry& entry, const InputRecord* record, const CaseRecord& one) {
  if (one.policy->always_runs) return "always_run is set";
  if (one.policy->repeat > 1) return "it is to be repeated";
  if (record == nullptr) return "it has no record";
  if (!record->doubt.empty()) return record->doubt;
  if (const InputList& settings = *entry.settings.at(one.policy); settings.id != record->settings->id)
    return changed_setting(*record->settings, settings);
  for (const SharedList* const list : {&record->startup, &record->own}) {
    if (const std::string& change = check_.change_in(**list); !change.empty()) return change;
  }
  return entry.why_forced;
}

void Changes::leave_out(std::size_t entry, const Entry& source, Selection& selection, bool explains) {
  OfEntry& known = entries_[entry];
  known.is_unit = selection.is_self_listing() || std::ranges::any_of(selection.cases, [](const CaseRecord& one) {
                    return one.policy->keeps_cases_together() || one.availability == Availability::unselectable;
                  });
  known.settings.clear();
  for (const CaseRecord& one : selection.cases) {
    SharedList& list = known.settings[one.policy];
    if (!list) list = check_.keep(settings_.of(source, selection, *one.policy, known.is_unit));
  }
  divide(known, source, selection, explains);
}

Selection Changes::take_back(std::size_t entry, const Entry& source) {
  Selection selection = std::move(entries_[entry].left_out);
  divide(entries_[entry], source, selection, false);
  return selection;
}

void Changes::divide(OfEntry& entry, const Entry& source, Selection& selection, bool explains) {
  std::vector<bool> runs;
  for (CaseRecord& one : selection.cases) {
    const std::string why = is_disabled_case(one) ? "" : why_run(entry, record_of(source, one), one);
    runs.push_back(!why.empty());
    if (explains && !is_disabled_case(one))
      one.result.notes.edit().push_back(why.empty() ? "it shares a process with a case that runs" : why);
  }
  const bool runs_any =
      std::count(runs.begin(), runs.end(), true) > 0 || std::ranges::all_of(selection.cases, is_disabled_case);
  entry.left_out = {selection.recognised, {}, {}, selection.whole_program && !runs_any};
  entry.unchanged = 0;
  std::size_t place = 0;
  std::erase_if(selection.cases, [&](CaseRecord& one) {
    if (runs[place++] || (runs_any && (entry.is_unit || is_disabled_case(one)))) return false;
    const InputRecord* const record = is_disabled_case(one) ? nullptr : record_of(source, one);
    if (record != nullptr) current_.insert({record->startup, record->own});
    entry.unchanged += record != nullptr ? record->cases : 1;
    entry.left_out.cases.push_back(std::move(one));
    return true;
  });
  selection.whole_program &= entry.unchanged == 0;
  selection.is_partial |= entry.unchanged > 0;
  selection.unchanged = entry.unchanged;
}

void Changes::record(const Job& job, const EntryResults& results, std::span<const std::optional<std::uint32_t>> cases,
                     Footprint footprint, std::span<std::optional<Attempt>> attempts) {
  look_again();
  InputRecord common{nullptr, check_.keep(std::move(footprint.startup)), check_.keep(std::move(footprint.own)),
                     std::move(footprint.doubt)};
  current_.insert({common.startup, common.own});
  if (const std::string_view doubt = doubt_about(job, results, cases, attempts); !doubt.empty()) common.doubt = doubt;
  if (results.is_self_listing()) {
    common.program = results.cases.front().result.name;
    common.cases = static_cast<std::uint32_t>(std::max<std::size_t>(attempts.size(), 2) - 1);
  }
  for (std::size_t place = 0; place < attempts.size(); ++place) {
    const CaseRecord& one = results.cases[results.is_self_listing() ? 0 : job.cases[place]];
    common.settings = entries_[job.entry].settings.at(one.policy);
    if (attempts[place]) attempts[place]->inputs = std::make_shared<const InputRecord>(common);
  }
}

}  // namespace cordon
