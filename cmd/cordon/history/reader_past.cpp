// The part of HistoryReader that tells a new run how its cases did before: for --failed, and for their order.
#include <algorithm>

#include "history/reader.hpp"

namespace cordon {
namespace {

// A fault in any of this many latest outcomes moves a case to the front of the next run.
constexpr std::size_t recent_outcomes = 3;

CasePast past_from(std::span<const CaseOutcome> outcomes, std::uint64_t peak_memory) {
  CasePast past{outcomes.front().run, name_of(outcomes.front().status), {}, peak_memory};
  const auto recent = outcomes.first(std::min(outcomes.size(), recent_outcomes));
  const auto fault = std::ranges::find_if(recent, [](const CaseOutcome& one) { return one.is_fault() || one.mixed; });
  if (fault != recent.end()) past.urgency.recency = static_cast<int>(recent_outcomes) - int(fault - recent.begin());
  const auto timed = std::ranges::find_if(outcomes, &CaseOutcome::is_verdict);
  if (timed != outcomes.end()) past.urgency.length = timed->duration;
  return past;
}

}  // namespace

std::map<std::string, RunId> HistoryReader::suites_left_by_kills(std::span<const Entry> entries, RunId before) {
  const std::vector<RunId> killed = database_.numbers(
      "SELECT id FROM runs WHERE variant = ? AND id < ? AND duration IS NULL AND bytes IS NOT NULL ORDER BY id",
      variant_, before);
  std::map<std::string, RunId> left;
  for (const RunId id : killed) {
    const std::vector<std::string> planned = run(id).value_or(RunRecord()).planned_suites;
    std::map<std::string, std::int64_t> open_entries;
    for (const Entry& entry : entries) {
      // Earlier releases stored no plan.
      if (planned.empty() || std::ranges::binary_search(planned, entry.reported_suite()))
        ++open_entries[entry.reported_suite()];
    }
    for (Rows rows = database_.query(
             R"(SELECT suites.name FROM attempts JOIN suites ON suite = suites.id WHERE attempts.id >= ?)"
             R"( AND attempts.id < ? AND instr(case_details, '"ends_entry":'))",
             first_row_of(id), first_row_of(id + 1));
         rows.next();) {
      --open_entries[std::string(rows.text(0))];
    }
    for (Rows rows = database_.query(
             R"(SELECT DISTINCT name FROM runs JOIN run_suites ON run = runs.id JOIN suites ON suite = suites.id)"
             R"( WHERE runs.variant = ? AND runs.id > ? AND runs.id < ? AND duration IS NOT NULL AND filtered_out = 0)"
             R"( AND runs.id NOT IN (SELECT id FROM runs WHERE instr(details, '"shard":')))",
             variant_, id, before);
         rows.next();) {
      open_entries.erase(std::string(rows.text(0)));
    }
    for (const auto& [suite, count] : open_entries) {
      if (count > 0) left[suite] = id;
    }
  }
  return left;
}

Past HistoryReader::past_of(std::span<const Entry> entries, RunId before) {
  // The runs that a signal, --run-timeout or kill -9 ended.
  const std::vector<RunId> cut_off = database_.numbers(
      R"(SELECT id FROM runs WHERE variant = ? AND bytes IS NOT NULL AND)"
      R"( (duration IS NULL OR instr(details, '"signal":') OR instr(details, '"cut_short":')) ORDER BY id)",
      variant_);
  const std::map<std::string, RunId> left = suites_left_by_kills(entries, before);
  Past past;
  for (const Entry& entry : entries) {
    SuitePast* const suite = past.add_suite(entry.reported_suite());
    if (suite == nullptr) continue;
    if (!entry.discovered) suite->own_name = entry.name;
    if (const auto killed = left.find(entry.reported_suite()); killed != left.end())
      suite->note_killed_run(killed->second);
    Rows rows = database_.query("SELECT name, outcomes, peak_memory FROM cases WHERE suite = ? AND NOT absent",
                                suite_id(entry.reported_suite()));
    while (rows.next()) {
      std::vector<CaseOutcome> outcomes = unpack_outcomes(rows.text(1));
      std::erase_if(outcomes, [&](const CaseOutcome& one) { return one.run >= before; });
      if (outcomes.empty()) continue;
      CasePast last = past_from(outcomes, static_cast<std::uint64_t>(rows.number(2)));
      last.is_left_over = is_bad(outcomes.front().status) && std::ranges::binary_search(cut_off, last.run);
      suite->add(rows.text(0), last);
    }
  }
  return past;
}

}  // namespace cordon
