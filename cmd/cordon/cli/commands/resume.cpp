// cordon resume: starts a stored run's command line again, with the results that it has.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/print.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "executors/launchers.hpp"
#include "history/lookup.hpp"
#include "history/masking.hpp"
#include "report/replay.hpp"
#include "sources/builds.hpp"
#include "workflow/recording.hpp"
#include "workflow/running.hpp"
#include "workflow/start_mark.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// The options that may differ from those of the stored run.
struct ResumeOptions {
  StoreChoice store;
  ReportOptions reports;
  std::optional<std::size_t> jobs;
  std::vector<Node> nodes;
  std::optional<Duration> node_timeout;
  bool runs_here = false;
};

struct Unfinished {
  RunRecord run;
  RunResult result;
  std::optional<Descriptor> claim;
};

bool parse_resume_options(const Invocation& invocation, ResumeOptions& into) {
  Syntax verb;
  add_run_choice(verb, into.store);
  add_store_choice(verb, into.store);
  verb.text("-j,--jobs", "N", "Job slots", [&](const std::string& text) { into.jobs = number_in(text, 1, most_jobs); });
  verb.flag("-v,--verbose", "Show every case, every frame, and how each process started", into.reports.verbose);
  add_console_options(verb, into.reports);
  add_reports(verb, into.reports);
  add_launchers(verb, into.nodes, into.node_timeout);
  verb.flag("--here", "Run on this machine, even if the run used others", into.runs_here);
  verb.footer("Options that are not given keep the values from the run's own command line.");
  if (!verb.parse(invocation)) return false;
  if (into.runs_here && !into.nodes.empty())
    throw UsageError("--here cannot be used with an option that names another machine");
  for (auto& [format, file] : into.reports.files) {
    if (file != "-") file = fs::absolute(file);
  }
  return true;
}

Unfinished claim_stored_run(const StoreChoice& choice, const fs::path& state_folder) {
  Unfinished found;
  read_history(choice, [&](HistoryReader& history) {
    const RunId id = history.runs(1, choice.run.value_or(INT64_MAX)).front().id;
    if (!choice.run && has_start_mark(state_folder)) {
      throw UsageError(fmt::format(
          "the latest run failed or was killed before its tests began, or is still starting; start a new run, or "
          "resume the previous run with `cordon resume --run {}`",
          id));
    }
    found.claim = claim_run(state_folder, id);
    if (!found.claim) throw UsageError(fmt::format("run {} is still going", id));
    found.run = history.run(id).value();
    require_results(found.run);
    found.result = history.results(found.run);
  });
  const Secrets secrets;
  for (std::string& word : found.run.words) secrets.unmask(word);
  for (SuiteResult& suite : found.result.suites) {
    for (CaseResult& one : suite.cases) unmask_secrets(secrets, one);
  }
  return found;
}

std::optional<RunId> latest_unfinished_before(RunId id, HistoryReader& history) {
  for (const RunRecord& run : history.runs(Retention().runs, id - 1)) {
    if (run.has_results && (!run.finished || has_work_left(run.result))) return run.id;
  }
  return std::nullopt;
}

void refuse_other_builds(const RunRecord& run) {
  constexpr std::size_t most_named = 10;

  Builds builds;
  std::vector<std::string> changed;
  for (const FileBuild& file : run.files) {
    const std::string now = builds.of_file(file.path);
    if (now == file.build || (now.empty() && file.is_made_by_run)) continue;
    changed.push_back(short_path(file.path, fs::current_path().string()));
  }
  if (changed.empty()) return;
  const std::size_t named = std::min(changed.size(), most_named);
  throw UsageError(fmt::format("cannot resume run {}: {}{} changed since it began; start a new run", run.id,
                               fmt::join(std::span(changed).first(named), ", "),
                               named < changed.size() ? fmt::format(" and {} more", changed.size() - named) : ""));
}

// An entry may name another program now.
void refuse_other_programs(const RunRecord& run, std::span<const Entry> entries, const ResumeState& recorded) {
  std::set<std::string_view> known;
  for (const FileBuild& file : run.files) known.insert(file.path);
  Builds builds;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    const std::string& path = entries[entry].program.path;
    if (recorded.entries[entry].cases.empty() || entries[entry].state != Entry::State::runs) continue;
    if (!path.starts_with('/') || known.contains(path) || builds.of_file(path).empty()) continue;
    throw UsageError(fmt::format("cannot resume run {}: {} was not the program of {} then; start a new run", run.id,
                                 path, entries[entry].name));
  }
}

// The results of fixture set-ups that start over are dropped, so the run records that their clean-ups are still due.
void carry_over_setups(RunRecord& run, ResumeState& recorded) {
  for (const std::size_t entry : std::exchange(run.begun_setups, {})) recorded.entries.at(entry).starts_over = true;
  for (std::size_t entry = 0; entry < recorded.entries.size(); ++entry) {
    if (recorded.entries[entry].starts_over) run.begun_setups.push_back(entry);
  }
}

Arguments arguments_for(const RunRecord& run, const ResumeOptions& given, const fs::path& state_folder) {
  Arguments arguments = parse_run_words(run.words);
  arguments.resumed_run = run.id;
  if (!arguments.state_folder.empty() || !given.store.folder.empty()) arguments.state_folder = state_folder;
  arguments.sources.builds = false;
  arguments.run.variant = run.result.variant;
  arguments.run.shuffle_seed = run.shuffle_seed;
  if (given.jobs) arguments.jobs = given.jobs;
  if (given.node_timeout) arguments.node_timeout = given.node_timeout;
  if (given.runs_here || !given.nodes.empty()) arguments.run.nodes = given.nodes;
  arguments.reports.verbose |= given.reports.verbose;
  arguments.reports.quiet |= given.reports.quiet;
  arguments.reports.extends_junit |= given.reports.extends_junit;
  if (given.reports.slowest != 0) arguments.reports.slowest = given.reports.slowest;
  for (const auto& [format, file] : given.reports.files) arguments.reports.files[format] = file;
  return arguments;
}

}  // namespace

int resume_verb(const Invocation& invocation) {
  ResumeOptions given;
  if (!parse_resume_options(invocation, given)) return 0;
  const fs::path state_folder = absolute(find_state_folder(given.store).value_or("."));
  Unfinished found = claim_stored_run(given.store, state_folder);
  const RunRecord& run = found.run;
  const bool is_over = run.finished && !has_work_left(found.result);
  const fs::path folder = fs::weakly_canonical(state_folder / run.folder);
  if (!is_over && run.plan.empty())
    throw UsageError(fmt::format("run {} is from a release that could not resume", run.id));
  refuse_other_builds(run);
  enter_folder_of_run(folder);
  Arguments arguments = arguments_for(run, given, state_folder);

  if (is_over) {
    std::optional<RunId> earlier;
    read_history({state_folder, {}, run.id}, [&](HistoryReader& history) {
      history.add_past_outcomes(found.result, run.id, arguments.reports.any(&ReportFormat::needs_history));
      if (!given.store.run) earlier = latest_unfinished_before(run.id, history);
    });
    arguments.reports.commands.debug = debug_command_for(arguments.state_folder);
    replay_run(found.result, {run.slots, heading_of(run) + ", had finished"}, make_observers(arguments.reports));
    if (earlier) print_err("Run {0} has not finished; `cordon resume --run {0}` resumes it.\n", *earlier);
    return exit_status(found.result);
  }
  return exit_status(*run_cases(arguments, [&](Preparation& preparation) {
    if (resume_fingerprint(preparation.entries) != run.plan) {
      throw UsageError(fmt::format(
          "cannot resume run {}: its tests' names, folders, arguments, properties or selection changed since it began; "
          "start a new run",
          run.id));
    }
    preparation.resumed = run;
    preparation.options.resume_state = std::make_shared<ResumeState>(
        make_resume_state(std::move(found.result), preparation.entries, preparation.uses_fixtures));
    carry_over_setups(*preparation.resumed, *preparation.options.resume_state);
    refuse_other_programs(run, preparation.entries, *preparation.options.resume_state);
    std::size_t kept = 0;
    for (const RecordedEntry& entry : preparation.options.resume_state->entries) kept += entry.cases.size();
    print_err("Resuming {}, which has {}.\n", heading_of(run), counted(kept, "result"));
    return true;
  }));
}

}  // namespace cordon
