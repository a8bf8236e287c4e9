#include "results/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cordon {
namespace {

bool is_disabled_case(const CaseRecord& one) { return one.availability == Availability::disabled; }

std::int64_t selector_of(const CaseId& id) {
  return static_cast<std::int64_t>(short_hash(fmt::format("{}\n{}\n{}", id.name, id.selector, id.match)));
}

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

Changes::Changes(InputRecords records, CaseSettings settings, std::span<const Entry> entries)
    : records_(std::move(records)), settings_(std::move(settings)), entries_(entries.size()) {
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    if (!entries[entry].has_fixtures() || !entries[entry].fixtures.cleans_up.empty()) continue;
    OfEntry& known = entries_[entry];
    for (std::vector<std::size_t> pending = entries[entry].after; !pending.empty();) {
      const Entry& earlier = entries[pending.back()];
      const bool is_new = earlier.has_fixtures() && earlier.state != Entry::State::disabled &&
                          known.providers.insert(pending.back()).second;
      pending.pop_back();
      if (!is_new) continue;
      known.provided_by += settings_.command_of(earlier.program);
      append(pending, earlier.after);
    }
  }
}

void Changes::restart(std::size_t entry, std::string why_forced) {
  look_again();
  OfEntry& known = entries_[entry];
  known = {std::move(known.providers), std::move(known.provided_by), {}, std::move(why_forced)};
}

void Changes::add_provided_inputs(const OfEntry& entry, Footprint& footprint) const {
  std::set<Input> inputs;
  for (const std::size_t provider : entry.providers) {
    if (entries_[provider].used.empty()) footprint.doubt = "it ran without an entry that it follows";
    for (const SharedList& list : entries_[provider].used) inputs.merge(inputs_not_written(*list));
  }
  for (const Input& input : inputs) pack_input(input, footprint.startup);
}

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
  if (record->selector != selector_of(one.id())) return "it selects another case";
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
    if (!list) list = check_.keep(settings_.of(source, selection, *one.policy, known.is_unit) + known.provided_by);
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
  OfEntry& known = entries_[job.entry];
  add_provided_inputs(known, footprint);
  InputRecord common{.startup = check_.keep(std::move(footprint.startup)),
                     .own = check_.keep(std::move(footprint.own)),
                     .doubt = std::move(footprint.doubt)};
  current_.insert({common.startup, common.own});
  known.used.insert({common.startup, common.own});
  if (const std::string_view doubt = doubt_about(job, results, cases, attempts); !doubt.empty()) common.doubt = doubt;
  if (results.is_self_listing()) {
    common.program = results.cases.front().result.name;
    common.cases = static_cast<std::uint32_t>(std::max<std::size_t>(attempts.size(), 2) - 1);
  }
  for (std::size_t place = 0; place < attempts.size(); ++place) {
    const CaseRecord& one = results.cases[results.is_self_listing() ? 0 : job.cases[place]];
    common.settings = known.settings.at(one.policy);
    common.selector = selector_of(one.id());
    if (attempts[place]) attempts[place]->inputs = std::make_shared<const InputRecord>(common);
  }
}

}  // namespace cordon
