#include "cli/commands/list.hpp"

#include <fmt/format.h>

#include "base/print.hpp"
#include "base/text.hpp"
#include "cli/verbs.hpp"
#include "report/run_summary.hpp"
#include "run/runner.hpp"
#include "workflow/preparation.hpp"

namespace cordon {
namespace {

std::string line_for(const SuiteResult& suite, const CaseResult& one, bool verbose) {
  std::string line = suite.name + "  " + one.name;
  if (one.status() == Status::skipped) line += "  (disabled)";
  if (verbose && !one.file.empty()) line += fmt::format("  {}:{}", one.file.str(), one.line);
  for (const std::string& tag : verbose ? one.tags.vector() : std::vector<std::string>()) line += "  tag:" + tag;
  for (const std::string& note : verbose ? one.notes.vector() : std::vector<std::string>()) line += "  because " + note;
  return printable(line) + "\n";
}

void keep_selected(RunResult& listing) {
  for (SuiteResult& suite : listing.suites)
    std::erase_if(suite.cases, [](const CaseResult& one) { return !one.is_selected(); });
  std::erase_if(listing.suites, [](const SuiteResult& suite) { return suite.cases.empty(); });
}

}  // namespace

int list_cases(const Arguments& arguments) {
  ReportOptions reports{.files = arguments.reports.files, .has_console = false};
  std::erase_if(reports.files, [](const auto& file) { return file.first != &json_format; });
  const auto observers = make_observers(reports);
  Preparation preparation = prepare(arguments);
  RunResult result = list_entries(std::move(preparation.entries), preparation.options).result;
  result.is_listing = true;
  result.why_empty = why_nothing_is_selected(arguments, preparation);
  keep_selected(result);
  for (const std::string& notice : result.notices) print_err("note: {}\n", printable(notice));

  std::string lines;
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::unresolved) {
        print_err("cordon: {}: {}\n", printable(suite.name), printable(one.attempt().verdict.message));
      } else {
        lines += line_for(suite, one, arguments.reports.verbose);
      }
    }
  }
  if (const std::string& json = reports.files[&json_format]; json != "-" && json != "/dev/stdout") print_out(lines);
  if (result.unchanged > 0U) print_err("--changed leaves out {}.\n", counted(*result.unchanged, "unchanged case"));
  if (result.suites.empty() && result.unchanged.value_or(0) == 0) print_err("{}", no_case_text(result));
  for (const auto& observer : observers) observer->observe(event::RunFinished{result}, result.duration);
  return exit_status(result);
}

int list_verb(const Invocation& invocation) {
  const auto arguments = parse_arguments(invocation, Arguments::Verb::list);
  return arguments ? list_cases(*arguments) : 0;
}

}  // namespace cordon
