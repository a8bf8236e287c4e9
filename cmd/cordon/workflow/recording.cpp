#include "workflow/recording.hpp"

#include <fmt/format.h>

#include <csignal>
#include <set>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "results/resume_state.hpp"
#include "sources/builds.hpp"
#include "workflow/start_mark.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

std::string trouble_with(const fs::path& folder, std::string_view consequence, const StoreError& error) {
  return fmt::format("the history in {} {}: {}",
                     short_path((folder / store_name).string(), fs::current_path().string()), consequence,
                     error.what());
}

// A store that cannot be written can often still be read.
void open_store(const Arguments& arguments, Preparation& preparation) {
  const fs::path& folder = preparation.state_folder;
  RunOptions& options = preparation.options;
  const auto read_past = [&](Database& store) {
    HistoryReader history(store, options.variant);
    options.past =
        std::make_shared<Past>(history.past_of(preparation.entries, arguments.resumed_run.value_or(INT64_MAX)));
    options.step_downs = history.step_downs();
  };
  const bool writes = arguments.verb == Arguments::Verb::run;
  if (writes) {
    std::signal(SIGXFSZ, SIG_IGN);
    try {
      auto store = std::make_shared<Database>(open_store_to_write(folder));
      read_past(*store);
      preparation.store = std::move(store);
      return;
    } catch (const StoreError& error) {
      options.notices.push_back(trouble_with(folder, "is left as it is, without this run", error));
    }
  }
  const bool needs_past = options.filter.needs_past() || arguments.sources.ctest.rerun_failed;
  if (std::error_code unreadable; !needs_past || !exists(folder / store_name, unreadable)) return;
  try {
    Database store = open_store_to_read(folder);
    read_past(store);
  } catch (const StoreError& error) {
    if (!writes) options.notices.push_back(trouble_with(folder, "cannot be read", error));
  }
}

// Relative to the store if that is below the current folder, so that it stays right in a copy of the project.
std::string folder_to_store(const fs::path& state_folder) {
  const fs::path here = fs::current_path();
  std::error_code unreadable;
  const fs::path path = here.lexically_relative(fs::canonical(state_folder, unreadable));
  return path.filename() == ".." ? path : here;
}

std::vector<FileBuild> files_of(const Arguments& arguments, const Preparation& preparation) {
  Builds builds;
  std::map<std::string, std::string> all;
  for (const fs::path& file : preparation.config_files) all.merge(builds.of({.path = absolute(file)}));
  if (!arguments.timings.empty()) all.merge(builds.of({.path = fs::absolute(arguments.timings)}));
  for (const Entry& entry : preparation.entries) {
    if (entry.state == Entry::State::runs) all.merge(builds.of(entry.program));
  }
  std::vector<FileBuild> files;
  for (const auto& [path, build] : all) {
    if (!build.empty()) files.push_back({path, build});
  }
  return files;
}

// Sorted.
std::vector<std::string> planned_suites_of(const Preparation& preparation) {
  std::set<std::string> suites;
  for (const Entry& entry : preparation.entries) {
    if (entry.state != Entry::State::runs && entry.state != Entry::State::unusable) continue;
    const std::string& suite = entry.reported_suite();
    if (entry.serves_others || preparation.options.filter.may_select_from(suite)) suites.insert(suite);
  }
  return {suites.begin(), suites.end()};
}

// A runner's own list of failures misses those of an interrupted run, so the history adds them.
void rerun_left_over(Preparation& preparation) {
  for (Entry& entry : preparation.entries) {
    if (!entry.runs_if_left_over) continue;
    const SuitePast& past = preparation.options.past->of_suite(entry.reported_suite());
    if (entry.discovered ? past.of_case(entry.name).is_left_over : past.has_left_over())
      entry.state = Entry::State::runs;
  }
}

}  // namespace

void load_history(const Arguments& arguments, Preparation& preparation) {
  RunOptions& options = preparation.options;
  const Filter given = options.filter;
  if (arguments.only_failed) {
    options.filter = given.and_also(Filter("status:failed or status:unresolved or status:blocked or status:not-run"));
  }
  if (arguments.uses_history) open_store(arguments, preparation);
  if (options.past) rerun_left_over(preparation);
  if (!options.past || options.past->is_blank()) {
    options.past = nullptr;
    options.filter = given;
    if (arguments.only_failed) options.notices.emplace_back("no earlier run is stored, so --failed leaves nothing out");
    if (given.needs_past()) options.notices.emplace_back("no earlier run is stored, so no case has a status: to match");
    return;
  }
  options.filter.recall(options.past);
  for (Entry& entry : preparation.entries) {
    for (Override& rule : entry.overrides) rule.filter.recall(options.past);
  }
}

std::string resume_fingerprint(std::span<const Entry> entries) {
  std::uint64_t digest = 0;
  for (const Entry& entry : entries) {
    digest = digest_of({entry.suite, entry.name, entry.program.directory,
                        fmt::format("{} {}", static_cast<int>(entry.state), entry.policy.expectation.will_fail)},
                       digest);
    for (const OutputPattern& pattern : entry.policy.expectation.patterns)
      digest = digest_of({pattern.written}, digest);
    for (const std::string& argument : entry.program.arguments) digest = digest_of({argument}, digest);
    for (const std::string& change : entry.written_environment) digest = digest_of({change}, digest);
  }
  return fmt::format("{:016x}", digest);
}

std::unique_ptr<Recorder> make_recorder(const Arguments& arguments, Preparation& preparation) {
  if (!preparation.store) return nullptr;
  RunOptions& options = preparation.options;
  try {
    if (preparation.resumed) {
      preparation.resumed->slots = std::max(preparation.resumed->slots, options.slots);
      preparation.resumed->planned_suites = planned_suites_of(preparation);
      auto recorder = std::make_unique<Recorder>(*preparation.store, *preparation.resumed);
      recorder->reopen(options.resume_state->dropped);
      return recorder;
    }
    auto recorder =
        std::make_unique<Recorder>(*preparation.store, RunRecord{.folder = folder_to_store(preparation.state_folder),
                                                                 .words = arguments.words,
                                                                 .shuffle_seed = options.shuffle_seed,
                                                                 .slots = options.slots,
                                                                 .result = {.variant = options.variant},
                                                                 .plan = resume_fingerprint(preparation.entries),
                                                                 .files = files_of(arguments, preparation),
                                                                 .planned_suites = planned_suites_of(preparation)});
    preparation.claim = claim_run(preparation.state_folder, recorder->begin());
    remove_start_marks(arguments.start_marks);
    remove_start_marks({preparation.state_folder});
    return recorder;
  } catch (const StoreError& error) {
    options.notices.push_back(trouble_with(preparation.state_folder, "is left as it is, without this run", error));
    return nullptr;
  }
}

void finish_recording(Recorder& recorder, const Preparation& preparation, const ReportOptions& reports,
                      RunResult& result) {
  try {
    HistoryReader history(*preparation.store, result.variant);
    history.add_past_outcomes(result, recorder.finish(result), reports.any(&ReportFormat::needs_history));
  } catch (const StoreError& error) {
    result.notices.push_back(trouble_with(preparation.state_folder, "lacks some or all of this run", error));
  }
}

}  // namespace cordon
