#include "results/suite_results.hpp"

#include <map>

#include "sources/shard.hpp"

namespace cordon {

std::vector<SuiteResult> close_suites(std::span<const Entry> entries, const Shard* shard, ResultStore& store,
                                      CaseCollector& collector, const UnreachedCases& unreached) {
  std::vector<SuiteResult> suites;
  std::map<std::string_view, std::vector<std::size_t>> entries_of;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    std::vector<std::size_t>& members = entries_of[entries[entry].reported_suite()];
    if (members.empty()) suites.push_back({entries[entry].reported_suite()});
    members.push_back(entry);
  }
  for (SuiteResult& suite : suites) {
    const std::vector<std::size_t>& members = entries_of[suite.name];
    bool started = false;
    bool selected = false;
    for (const std::size_t entry : members) {
      collector.complete(entry);
      const EntryResults& results = store.of(entry);
      suite.is_partial |= results.is_partial;
      started |= results.started && !results.cases.empty();
      selected |= !results.cases.empty();
    }
    if (!selected && (suite.is_partial || (shard != nullptr && !shard->owns(members.front())))) continue;
    // The statuses `filtered` and `not-run` are only for whole suites.
    const Verdict stopped = started
                                ? Verdict{Status::blocked, Cause::cancelled, Stage::unknown, "the run stopped first"}
                                : Verdict{Status::not_run};
    const Verdict unrun = selected ? unreached.verdict.value_or(stopped) : Verdict{Status::filtered};
    for (const std::size_t entry : members) {
      const EntryResults& results = store.of(entry);
      if (suite.framework.empty()) suite.framework = results.recognised.framework;
      if (suite.why_exit_status_only.empty() && results.started)
        suite.why_exit_status_only = results.recognised.why_exit_status_only;
      if (selected) suite.filtered_out += results.filtered_out;
      if (!selected) collector.add_unselected(entry);
      if (started) store.conclude_disabled(entry, unreached.finality);
      for (std::uint32_t index = 0; index < results.cases.size(); ++index)
        store.conclude_unrun(entry, index, unrun, unreached.finality);
      if (members.size() == 1) suite.cases.reserve(results.cases.size());
      store.move_results(entry, suite.cases);
    }
  }
  std::erase_if(suites, [](const SuiteResult& suite) { return suite.cases.empty(); });
  return suites;
}

}  // namespace cordon
