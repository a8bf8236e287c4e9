// cordon history: the latest runs, and each case's outcomes, times and flake rate.
#include <fmt/format.h>

#include <tuple>

#include "base/print.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "history/lookup.hpp"
#include "history/trend.hpp"
#include "report/run_summary.hpp"

namespace cordon {
namespace {

constexpr std::size_t runs_shown = 5;
constexpr std::size_t cases_shown = 30;

std::string name_text(const CaseKey& key) { return printable(key.suite) + "  " + printable(key.name); }

std::string share_text(std::size_t part, std::size_t whole) {
  return whole == 0 ? "-" : fmt::format("{}%", (100 * part + whole / 2) / whole);
}

std::string runs_text(HistoryReader& history, bool all) {
  std::string text = "Runs, the latest first:\n";
  for (const RunRecord& run : history.runs(all ? SIZE_MAX : runs_shown)) {
    const std::string counts = total_text(run.counts, run.result);
    text += fmt::format("{:6}  {}  {}\n", run.id, local_time(run.result.started),
                        run.finished ? counts + " in " + readable(run.result.duration) : "did not finish");
  }
  return text + '\n';
}

// Failing and flaky cases come first, then slow ones.
std::string cases_text(std::span<const CaseHistory> cases, bool all) {
  std::vector<std::pair<const CaseHistory*, Trend>> rows;
  for (const CaseHistory& one : cases) rows.emplace_back(&one, trend_of(one.outcomes));
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
    const CaseOutcome* const last = row.first->last_verdict();
    return std::tuple(last != nullptr && last->is_fault(), row.second.flakes, row.second.faults, row.second.median);
  });
  constexpr const char* columns = "{:10}  {:20}  {:>4}  {:>6}  {:>5}  {:>8}  {:>8}  {}\n";
  std::string text = fmt::format(columns, "last", "outcomes, old to new", "runs", "faults", "flaky", "median",
                                 "longest", "suite and case");
  const std::size_t shown = all ? rows.size() : std::min(rows.size(), cases_shown);
  for (const auto& [one, trend] : std::span(rows).first(shown)) {
    std::string letters;
    for (const CaseOutcome& outcome : one->outcomes) letters.insert(letters.begin(), outcome.letter());
    const auto time_text = [ran = trend.runs > 0](Duration time) { return ran ? readable(time) : "-"; };
    text += fmt::format(columns, name_of(one->outcomes.front().status), letters, trend.runs,
                        share_text(trend.faults, trend.runs), share_text(trend.flakes, trend.runs),
                        time_text(trend.median), time_text(trend.longest), name_text(one->key));
  }
  if (shown < rows.size()) text += fmt::format("and {} more; --all shows them\n", grouped(rows.size() - shown));
  return text;
}

std::string outcomes_text(HistoryReader& history, const CaseHistory& one) {
  std::string text = "\n";
  for (const CaseOutcome& outcome : one.outcomes) {
    const std::optional<RunRecord> run = history.run(outcome.run);
    text += fmt::format("{:6}  {:16}  {:10}  {:>8}{}\n", outcome.run, run ? local_time(run->result.started) : "",
                        name_of(outcome.status), outcome.is_verdict() ? readable(outcome.duration) : "",
                        outcome.mixed ? "  flaky: its attempts disagreed" : "");
  }
  return text + (one.absent ? "Its suite has since run without it.\n" : "");
}

std::string maintenance_text(std::span<const CaseHistory> cases) {
  std::string text;
  for (const CaseHistory& one : cases) {
    const CaseOutcome* const last = one.last_verdict();
    if (one.absent || last == nullptr || last->status != Status::unresolved) continue;
    text += fmt::format("  {}   in run {}\n", name_text(one.key), last->run);
  }
  return text.empty() ? "" : "\nNeed maintenance, because they were unresolved last time:\n" + text;
}

}  // namespace

int history_verb(const Invocation& invocation) {
  StoreChoice choice;
  std::string name;
  std::string suite;
  bool all = false;
  Syntax syntax;
  syntax.string("CASE", "", "A case, part of a name, or a glob (default: every case)", name);
  syntax.string("--suite", "NAME", "Only this suite's cases", suite);
  syntax.flag("--all", "Show every run and every case", all);
  add_store_choice(syntax, choice);
  syntax.footer("Each outcome is the first letter of a status. It is a capital if the attempts of that run disagreed.");
  if (!syntax.parse(invocation)) return 0;

  read_history(choice, [&](HistoryReader& history) {
    std::vector<CaseHistory> cases = cases_matching(history.cases(), name, suite);
    if (name.empty()) std::erase_if(cases, [](const CaseHistory& one) { return one.absent; });
    if (cases.empty() && !(name + suite).empty()) {
      throw UsageError(fmt::format("no stored case matches '{}'", name.empty() ? suite : name));
    }
    std::string text = history.variant().empty() ? "" : fmt::format("Variant: {}\n", printable(history.variant()));
    if (name.empty()) text += runs_text(history, all);
    text += cases_text(cases, all);
    if (!name.empty() && cases.size() == 1) text += outcomes_text(history, cases.front());
    print_out(text + maintenance_text(cases));
  });
  return 0;
}

}  // namespace cordon
