#include "workflow/bare_comparison.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/print.hpp"
#include "base/text.hpp"
#include "workflow/running.hpp"

namespace cordon {
namespace {

// By suite and name: the verdict with the aids, and the bare one. Null where a run did not have the case.
using VerdictPairs = std::map<std::pair<std::string, std::string>, std::array<const Verdict*, 2>>;

void add_verdicts(const RunResult& run, std::size_t side, VerdictPairs& pairs) {
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() != Status::filtered) pairs[{suite.name, one.name}].at(side) = &one.attempt().verdict;
    }
  }
}

// With aids a failure may be classified more exactly, so two bad verdicts count as agreeing.
bool agree(const Verdict* aided, const Verdict* bare) {
  if (aided == nullptr || bare == nullptr) return false;
  return aided->status == bare->status || (is_bad(aided->status) && is_bad(bare->status));
}

std::string verdict_line(const Verdict* verdict) {
  if (verdict == nullptr) return "not in the report";
  const std::string_view message = first_line(verdict->message);
  return fmt::format("{}{}{}", name_of(verdict->status), message.empty() ? "" : ": ", printable(message));
}

}  // namespace

int compare_with_bare_run(Arguments arguments) {
  arguments.reports.has_console = false;
  arguments.run.gets_second_opinions = false;
  std::vector<RunResult> runs;
  for (const char* const way :
       {"with cordon's aids: forking, tracing and a preloaded library", "bare: no fork, no tracer and no preload"}) {
    print_err("Running the cases {}\n", way);
    const RunResult& run = runs.emplace_back(*run_cases(arguments));
    if (run.signal != 0 || run.broken || exit_status(run) == 3) {
      for (const std::string& notice : run.notices) print_err("note: {}\n", printable(notice));
      print_err("{}\n", exit_status(run) == 3 ? "No case was selected." : "Nothing was compared.");
      return exit_status(run);
    }
    arguments.sources.builds = false;
    arguments.run.withheld = Aids::all();
  }

  VerdictPairs pairs;
  for (std::size_t side = 0; side < runs.size(); ++side) add_verdicts(runs[side], side, pairs);
  std::size_t differences = 0;
  std::size_t wrong_both_ways = 0;
  for (const auto& [key, verdicts] : pairs) {
    const auto [aided, bare] = verdicts;
    if (agree(aided, bare)) {
      wrong_both_ways += is_bad(aided->status) ? 1 : 0;
      continue;
    }
    ++differences;
    print_out(fmt::format("DIFFERS     {}  {}\n    with aids:  {}\n    bare:       {}\n\n", printable(key.first),
                          printable(key.second), verdict_line(aided), verdict_line(bare)));
  }
  if (differences > 0) {
    print_out(
        "A case differs if it is flaky, if an aid changes it, or if only an aid shows its fault, such as an early "
        "exit(0).\n");
  }
  print_out(fmt::format("{} ran both ways: {} differed, and {} went wrong in both.\n", counted(pairs.size(), "case"),
                        grouped(differences), grouped(wrong_both_ways)));
  return differences > 0 ? 1 : 0;
}

}  // namespace cordon
