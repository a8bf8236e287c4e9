// cordon show: a stored run, or one case of it, goes to the observers that a live run has.
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "history/lookup.hpp"
#include "report/replay.hpp"
#include "workflow/folder_change.hpp"
#include "workflow/start_mark.hpp"

namespace cordon {
namespace {

struct Replay {
  RunRecord run;
  RunResult result;
};

Replay load(HistoryReader& history, const StoreChoice& choice, const std::optional<std::string>& name,
            const std::string& suite) {
  Replay replay;
  if (name) {
    std::optional<StoredCase> found = find_stored_case(history, *name, suite, choice.run);
    if (!found) throw UsageError(fmt::format("no stored case matches '{}'; `cordon history --all` lists them", *name));
    replay = {std::move(found->run), std::move(found->result)};
  } else {
    replay.run = history.runs(1, choice.run.value_or(INT64_MAX)).front();
    replay.result = history.results(replay.run);
  }
  require_results(replay.run);
  if (name && replay.result.suites.empty())
    throw UsageError(fmt::format("run {} has no case '{}'", replay.run.id, *name));
  return replay;
}

// The run's notices and status do not apply to a single case.
void narrow_to_case(RunResult& result) {
  result.notices.clear();
  result.signal = 0;
  result.unchanged.reset();
  result.broken = false;
  result.duration = result.suites.front().cases.front().attempt().duration;
}

void mark_unfinished(RunResult& result) {
  result.broken = true;
  result.notices.emplace_back("this run did not finish, or is still going; only the cases that ended are here");
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      result.duration = std::max(result.duration, one.attempts.back().started + one.attempts.back().duration);
    }
  }
}

void mark_outdated(Replay& replay) {
  replay.result.broken = true;
  replay.result.notices.push_back(
      fmt::format("a later run ended before its tests began, or is still starting; --run {} shows this one by itself",
                  replay.run.id));
}

// The run's command line means what it did only in the run's own folder.
CaseCommands commands_of(const RunRecord& run, const std::filesystem::path& state_folder) {
  const std::filesystem::path folder = weakly_canonical(absolute(state_folder) / run.folder);
  const bool is_here = folder == std::filesystem::current_path();
  try {
    const FolderChange change(folder);
    return {.run = parse_run_words(run.words).reports.commands.run, .folder = is_here ? "" : folder.string()};
  } catch (const UsageError&) {
    return {};  // the folder or its preset is gone, and the report says that the paths are unknown
  }
}

}  // namespace

int show_verb(const Invocation& invocation) {
  StoreChoice choice;
  ReportOptions reports;
  std::optional<std::string> name;
  std::string suite;
  Syntax syntax;
  syntax.string("CASE", "", "A case, part of its name, or a bucket (default: the whole run)", name);
  syntax.string("--suite", "NAME", "The case's suite, where its name is not enough", suite);
  add_run_choice(syntax, choice);
  add_store_choice(syntax, choice);
  syntax.flag("-v,--verbose", "Show every case, every frame and all output", reports.verbose);
  add_console_options(syntax, reports);
  add_reports(syntax, reports);
  if (!syntax.parse(invocation)) return 0;
  if (!name && !suite.empty()) throw UsageError("--suite needs a case");

  Replay replay;
  read_history(choice, [&](HistoryReader& history) {
    if (!name && reports.files.empty()) history.skip_passed_output();
    replay = load(history, choice, name, suite);
    history.add_past_outcomes(replay.result, replay.run.id, reports.any(&ReportFormat::needs_history));
  });
  if (name) narrow_to_case(replay.result);
  if (!name && !replay.run.finished) mark_unfinished(replay.result);
  if (!name && !choice.run && has_start_mark(find_state_folder(choice).value_or(""))) mark_outdated(replay);
  if (!reports.files.empty()) reports.commands = commands_of(replay.run, find_state_folder(choice).value_or(""));
  reports.commands.debug = debug_command_for(choice.folder, choice.variant);
  const std::string heading = reports.quiet ? "" : heading_of(replay.run);
  replay_run(replay.result, {replay.run.slots, heading, name.has_value()}, make_observers(reports));
  return replay.result.signal != 0 ? 1 : exit_status(replay.result);
}

}  // namespace cordon
