#include "cli/commands/list.hpp"

#include <fmt/format.h>

#include "base/print.hpp"
#include "base/text.hpp"
#include "cli/verbs.hpp"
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

}  // namespace

int list_cases(const Arguments& arguments) {
  Preparation preparation = prepare(arguments);
  const RunResult result = list_entries(std::move(preparation.entries), preparation.options).result;
  for (const std::string& notice : result.notices) print_err("note: {}\n", printable(notice));

  std::string lines;
  bool broken = false;
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::unresolved) {
        broken = true;
        print_err("cordon: {}: {}\n", printable(suite.name), printable(one.attempt().verdict.message));
      } else if (one.is_selected()) {
        lines += line_for(suite, one, arguments.reports.verbose);
      }
    }
  }
  print_out(lines);
  if (broken) return 1;
  if (result.unchanged > 0U) print_err("--changed leaves out {}.\n", counted(*result.unchanged, "unchanged case"));
  if (lines.empty() && result.unchanged.value_or(0) == 0) print_err("No case was selected.\n");
  return lines.empty() && !result.may_be_empty ? 3 : 0;
}

int list_verb(const Invocation& invocation) {
  const auto arguments = parse_arguments(invocation, Arguments::Verb::list);
  return arguments ? list_cases(*arguments) : 0;
}

}  // namespace cordon
