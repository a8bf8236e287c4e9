#include "workflow/stored_core.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/usage_error.hpp"
#include "isolation/program_image.hpp"
#include "isolation/stacks/cores/core_notes.hpp"

namespace cordon {
namespace {

std::string core_in(const RunResult& result, std::string_view bucket) {
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      for (const Attempt& attempt : one.attempts) {
        if (attempt.bucket == bucket && !attempt.core.empty()) return attempt.core;
      }
    }
  }
  return {};
}

std::string bucket_of(const StoredCase& stored, const std::string& text) {
  if (find_bucket(stored.run.result.buckets, text) != nullptr) return text;
  for (const SuiteResult& suite : stored.result.suites) {
    for (const Attempt& attempt : suite.cases.front().attempts) {
      if (!attempt.bucket.empty()) return attempt.bucket;
    }
  }
  throw UsageError(
      fmt::format("{} did not crash or hang in run {}, so it has no core", stored.key.name, stored.run.id));
}

// Another case of the bucket may have had the core, and a later run may have kept none.
std::string find_core_path(HistoryReader& history, const CaseChoice& choice) {
  constexpr std::size_t most_runs_searched = 100;
  const std::optional<StoredCase> stored = find_stored_case(history, choice.text, choice.suite, choice.store.run);
  if (!stored) throw UsageError(fmt::format("no stored case or bucket matches '{}'", choice.text));
  const std::string bucket = bucket_of(*stored, choice.text);
  history.skip_passed_output();
  for (const RunRecord& run : history.runs(choice.store.run ? 1 : most_runs_searched, stored->run.id)) {
    if (run.finished && find_bucket(run.result.buckets, bucket) == nullptr) continue;
    if (std::string path = core_in(history.results(run), bucket); !path.empty()) return path;
  }
  throw UsageError(fmt::format("no core of the bucket {} is stored; `cordon run --cores DIR` keeps one", bucket));
}

}  // namespace

StoredCore find_core(const CaseChoice& choice) {
  if (choice.paths.size() > 1 || !choice.program_arguments.empty())
    throw UsageError("--core takes at most one program, and no arguments");
  StoredCore core;
  read_history(choice.store, [&](HistoryReader& history) { core.path = find_core_path(history, choice); });
  const std::vector<CoreModule> modules = modules_of_core(core.path);
  if (modules.empty()) throw UsageError(fmt::format("the core {} is missing, unreadable or damaged", core.path));
  core.program = choice.paths.empty() ? modules.front().path : std::filesystem::absolute(choice.paths.front()).string();
  const std::string build = ProgramImage(core.program).build();
  if (build.empty())
    throw UsageError(
        fmt::format("the core is of {}, which cannot be read; name a copy after the bucket", core.program));
  if (build != modules.front().build) {
    throw UsageError(
        fmt::format("{} has the build id {}, but the core is of the build {}; name that build after the bucket",
                    core.program, build, modules.front().build));
  }
  for (const CoreModule& library : std::span(modules).subspan(1)) {
    if (ProgramImage(library.path).build() != library.build) core.rebuilt_libraries.push_back(library.path);
  }
  return core;
}

}  // namespace cordon
