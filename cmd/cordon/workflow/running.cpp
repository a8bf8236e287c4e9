#include "workflow/running.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "history/lookup.hpp"
#include "isolation/scratch.hpp"
#include "results/resume_state.hpp"
#include "run/runner.hpp"
#include "sources/builds.hpp"
#include "workflow/gtest_output.hpp"
#include "workflow/recording.hpp"
#include "workflow/start_mark.hpp"

namespace cordon {
namespace {

void make_output_folder(std::string_view option, std::filesystem::path& folder) {
  if (folder.empty()) return;
  folder = absolute(folder);
  std::error_code error;
  create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw UsageError(fmt::format("{}: cannot write in {}: {}", option, folder.string(), error.message()));
}

OutputUse output_use_of(const Arguments& arguments) {
  if (arguments.reports.any(&ReportFormat::needs_output)) return OutputUse::all_at_end;
  return arguments.uses_history || !arguments.reports.files.empty() ? OutputUse::all_in_events : OutputUse::of_failures;
}

std::vector<std::string> bisect_arguments_for(const Arguments& arguments) {
  if (arguments.uses_history && arguments.state_folder.empty()) return {};
  if (arguments.uses_history) return {"--state-dir", arguments.state_folder};
  std::vector<std::string> words = arguments.paths;
  if (!arguments.program_arguments.empty()) words.emplace_back("--");
  append(words, arguments.program_arguments);
  return words;
}

// Stops at the first hook that fails, and says what went wrong.
std::optional<std::string> run_hooks(const Preparation& preparation, std::optional<std::string> (TestSource::*hook)()) {
  for (const LoadedSource& one : preparation.sources) {
    if (auto trouble = std::invoke(hook, one.source)) return trouble;
  }
  return std::nullopt;
}

// The event loop has ended and no longer hears signals, so a hook that hangs could not be interrupted.
std::optional<std::string> run_last_hooks(const Preparation& preparation) {
  const SignalChange interrupt(SIGINT, SIG_DFL);
  const SignalChange terminate(SIGTERM, SIG_DFL);
  return run_hooks(preparation, &TestSource::after_tests);
}

void record_failures(const Preparation& preparation, const std::vector<bool>& went_wrong) {
  for (const LoadedSource& one : preparation.sources) {
    const auto first = went_wrong.begin() + static_cast<std::ptrdiff_t>(one.first_entry);
    one.source->record_failures({first, first + static_cast<std::ptrdiff_t>(one.entry_count)});
  }
}

void note_files(const Entry& entry, Recorder& recorder) {
  if (!entry.may_be_built_by_earlier_entry()) return;
  for (const auto& [path, build] : Builds().of(entry.program)) recorder.note_file(path, build);
}

// Only a run that has seen every case can tell that an override selects none.
void note_unused_overrides(std::span<const Override> overrides, RunResult& result) {
  const auto is_whole = [](const SuiteResult& suite) {
    return suite.filtered_out == 0 && !suite.is_partial && suite.counts()[Status::filtered] == 0;
  };
  if (overrides.empty() || exit_status(result) != 0 || !std::ranges::all_of(result.suites, is_whole)) return;
  for (const Override& rule : overrides) {
    const auto has_match = [&](const SuiteResult& suite) {
      return std::ranges::any_of(suite.cases, [&](const CaseResult& one) {
        return rule.filter.selects({suite.name, one.name, one.tags});
      });
    };
    if (rule.filter.needs_past() || std::ranges::any_of(result.suites, has_match)) continue;
    result.notices.push_back(fmt::format("{}: this override's filter selects no case", rule.place));
  }
}

}  // namespace

std::optional<RunResult> run_cases(const Arguments& arguments, const std::function<bool(Preparation&)>& adjust,
                                   std::unique_ptr<Observer> observer) {
  const char* const makeflags = arguments.run.is_remote() ? nullptr : std::getenv("MAKEFLAGS");
  std::optional<Jobserver> jobserver = Jobserver::join(makeflags != nullptr ? makeflags : "");
  ReportOptions reports = arguments.reports;
  if (arguments.uses_history) reports.commands.debug = debug_command_for(arguments.state_folder);
  reports.is_live = true;
  auto observers = make_observers(reports);
  if (observer) observers.insert(observers.begin(), std::move(observer));
  Preparation preparation = prepare(arguments);
  if (adjust && !adjust(preparation)) return std::nullopt;
  RunOptions& options = preparation.options;
  options.output_use = std::max(options.output_use, output_use_of(arguments));
  if (reports.has_console) options.bisect_arguments = bisect_arguments_for(arguments);
  if (options.shuffle_seed != 0)
    options.notices.push_back(fmt::format("shuffled; --shuffle={} repeats the order", options.shuffle_seed));
  make_output_folder("--artifacts", options.artifacts);
  make_output_folder("--cores", options.cores);
  sweep_leftovers(temporary_base());
  if (const auto trouble = run_hooks(preparation, &TestSource::before_tests)) throw UsageError(*trouble);

  // First, so that whatever is shown has been stored.
  std::unique_ptr<Recorder> made = make_recorder(arguments, preparation);
  Recorder* const recorder = made.get();
  if (made) observers.insert(observers.begin(), std::move(made));
  RunHooks hooks{observers, jobserver ? &*jobserver : nullptr, [&] { return run_last_hooks(preparation); }};
  const std::vector<Entry> shard_entries = options.shard ? preparation.entries : std::vector<Entry>();
  const std::vector<SuiteBuild> shard_builds = builds_of_suites(shard_entries);
  const GtestOutput gtest_output(preparation.entries);
  const bool has_every_entry =
      !options.shard && std::ranges::count(preparation.entries, Entry::State::elsewhere, &Entry::state) == 0;
  hooks.review = [&](RunResult& result) {
    if (arguments.only_changed && !result.unchanged) result.unchanged = 0;
    result.why_empty = why_nothing_is_selected(arguments, preparation);
    gtest_output.write(result);
    result.shard_builds = shard_builds;
    clear_builds_made_by_run(result.shard_builds, shard_entries);
    if (has_every_entry && result.unchanged.value_or(0) == 0) note_unused_overrides(preparation.overrides, result);
    if (recorder != nullptr) finish_recording(*recorder, preparation, arguments.reports, result);
  };
  if (recorder != nullptr) hooks.on_turn = [&](const Entry& entry) { note_files(entry, *recorder); };
  try {
    RunOutcome outcome = run_entries(std::move(preparation.entries), options, hooks);
    // As under ctest, an interrupted run leaves the list for --rerun-failed as it was.
    if (!has_work_left(outcome.result)) record_failures(preparation, outcome.went_wrong);
    return std::move(outcome.result);
  } catch (const UsageError&) {
    if (recorder != nullptr && !preparation.resumed && recorder->discard()) add_start_mark(preparation.state_folder);
    throw;
  }
}

}  // namespace cordon
