// cordon merge: several JSON reports become one run, for any report.
#include "report/merge.hpp"

#include "cli/arguments.hpp"
#include "cli/verbs.hpp"
#include "report/json_reader.hpp"
#include "report/playback.hpp"

namespace cordon {

int merge_verb(const Invocation& invocation) {
  std::vector<std::string> files;
  ReportOptions reports;
  Syntax syntax;
  syntax.each("FILE", "", "JSON reports: all the shards of each variant", files).required = true;
  syntax.flag("-v,--verbose", "Show every case, every frame and all output", reports.verbose);
  add_reports(syntax, reports);
  if (!syntax.parse(invocation)) return 0;

  std::vector<MergePart> parts;
  parts.reserve(files.size());
  for (const std::string& file : files) parts.push_back({file, read_json_report(file)});
  const RunResult merged = merge_runs(std::move(parts));
  play(merged, {}, make_observers(reports));
  return exit_status(merged);
}

}  // namespace cordon
