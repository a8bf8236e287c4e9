// cordon merge: several JSON reports become one run, for any report.
#include "report/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "cli/verbs.hpp"
#include "report/formats/json_reader.hpp"
#include "report/replay.hpp"

namespace cordon {
namespace {

std::optional<JsonReport> report_in(const std::string& file) {
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) return std::nullopt;
  try {
    return read_json_report(file);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// Only --json can replace a JSON report. In `--json r*.json` it takes the first of the parts.
void refuse_to_replace_part(const std::string& target, std::span<const JsonReport> parts,
                            std::span<const std::string> words) {
  bool precedes_part = false;
  for (const JsonReport& part : parts) {
    if (std::error_code absent; std::filesystem::equivalent(target, part.file, absent)) {
      throw UsageError(fmt::format("--json {} would replace {}, which is being merged; give --json a file of its own",
                                   target, part.file));
    }
    const std::array<std::string, 3> in_a_row{"--json", target, part.file};
    precedes_part |= std::search(words.begin(), words.end(), in_a_row.begin(), in_a_row.end()) != words.end();
  }
  const std::optional<JsonReport> old = precedes_part ? report_in(target) : std::nullopt;
  if (!old || may_be_earlier_merge(*old, parts)) return;
  throw UsageError(fmt::format(
      "--json {0} would replace the report of another run, and leave it out of the merge; give --json a file of its "
      "own, or write --json={0} to replace it",
      target));
}

}  // namespace

int merge_verb(const Invocation& invocation) {
  std::vector<std::string> files;
  ReportOptions reports;
  bool mixes_builds = false;
  bool fails_on_flaky = false;
  Syntax syntax;
  syntax.each("FILE", "", "JSON reports: all the shards of each variant", files).required = true;
  syntax.flag("-v,--verbose", "Show every case, every frame and all output", reports.verbose);
  syntax.flag("--mixed-builds", "Accept shards that ran different builds of a program", mixes_builds);
  syntax.flag("--fail-on-flaky", "Exit with 1 if a case passed only on a retry", fails_on_flaky);
  add_console_options(syntax, reports);
  add_reports(syntax, reports);
  if (!syntax.parse(invocation)) return 0;

  std::vector<JsonReport> parts;
  parts.reserve(files.size());
  for (const std::string& file : files) {
    parts.push_back(read_json_report(file));
    if (mixes_builds) parts.back().run.shard_builds.clear();
  }
  refuse_to_replace_part(reports.files[&json_format], parts, invocation.words);
  RunResult merged = merge_runs(std::move(parts));
  for (SuiteResult& suite : merged.suites) {
    for (CaseResult& one : suite.cases) one.fails_as_flaky |= fails_on_flaky && one.flaky;
  }
  replay_run(merged, {}, make_observers(reports));
  return exit_status(merged);
}

}  // namespace cordon
