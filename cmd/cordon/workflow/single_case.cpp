#include "workflow/single_case.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/append.hpp"
#include "base/usage_error.hpp"
#include "executors/blocking_client.hpp"
#include "isolation/secrets.hpp"
#include "protocol/codec.hpp"
#include "protocol/frameworks.hpp"
#include "run/runner.hpp"
#include "workflow/folder_change.hpp"
#include "workflow/preparation.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// Keeps the options that affect how a case runs. Drops those that select cases or apply to the whole run.
Arguments arguments_from(const FoundCase& found) {
  Arguments arguments = found.parse(found.words);
  arguments.uses_history = arguments.only_failed = arguments.has_filter = false;
  arguments.sources.builds = false;
  CtestOptions& ctest = arguments.sources.ctest;
  ctest.include = ctest.exclude = ctest.numbers = ctest.names_file = ctest.excluded_names_file = "";
  ctest.labels = ctest.excluded_labels = {};
  ctest.rerun_failed = ctest.numbers_add = false;
  arguments.jobs = 1;
  arguments.policy.edit<&Policy::repeat>() = 1;
  RunOptions& run = arguments.run;
  run.filter = Filter();
  run.run_timeout = {};
  run.artifacts.clear();
  run.cores.clear();
  run.live = false;
  run.nodes.clear();
  arguments.shard = {};
  return arguments;
}

std::optional<FoundCase> find_in_history(const CaseChoice& choice, const fs::path& state_folder) {
  std::optional<FoundCase> found;
  read_history(choice.store, [&](HistoryReader& history) {
    std::optional<StoredCase> stored = find_stored_case(history, choice.text, choice.suite, choice.store.run);
    if (!stored) return;
    const RunRecord& run = stored->run;
    found = {stored->key, fs::weakly_canonical(absolute(state_folder) / run.folder), run.words, run.shuffle_seed};
    const Secrets secrets;
    for (std::string& word : found->words) secrets.unmask(word);
    if (!stored->result.suites.empty()) found->result = std::move(stored->result.suites.front().cases.front());
    found->buckets = std::move(stored->result.buckets);
    found->predecessors = history.predecessors(run.id, stored->key);
  });
  return found;
}

void add_program_arguments(const CaseChoice& choice, std::vector<std::string>& words) {
  if (choice.program_arguments.empty()) return;
  if (std::ranges::count(words, "--") == 0) words.emplace_back("--");
  append(words, choice.program_arguments);
}

FoundCase find_by_listing(const CaseChoice& choice, RunParser parse) {
  FoundCase found{.folder = fs::current_path(), .words = choice.paths, .parse = parse};
  add_program_arguments(choice, found.words);
  Preparation preparation = prepare(arguments_from(found));
  const RunResult listing = list_entries(std::move(preparation.entries), preparation.options).result;
  std::vector<CaseHistory> cases;
  for (const SuiteResult& suite : listing.suites) {
    for (const CaseResult& one : suite.cases) cases.push_back({{suite.name, one.name}});
  }
  cases = cases_matching(std::move(cases), choice.text, choice.suite);
  if (cases.empty()) throw UsageError(fmt::format("no case matches '{}'; `cordon list` names them", choice.text));
  found.key = only_case(std::move(cases), choice.text).key;
  return found;
}

std::uint32_t index_of(const CaseKey& key, const Entry& entry, const EntryResults& results) {
  // A program that could not be listed is its own case.
  if (results.recognised.result != Recognised::Result::listed) return 0;
  for (std::uint32_t index = 0; index < results.cases.size(); ++index) {
    const CaseRecord& one = results.cases[index];
    if (one.result.name != key.name) continue;
    if (one.availability == Availability::disabled) throw UsageError(fmt::format("{} is disabled", key.name));
    return index;
  }
  // A result that a case reported by its calls is named after that case.
  for (std::uint32_t index = 0; index < results.cases.size(); ++index) {
    if (key.name.starts_with(results.cases[index].result.name + "/")) return index;
  }
  if (key.name == entry.name) throw UsageError(fmt::format("{} lists its cases now; name one of them", key.suite));
  throw UsageError(fmt::format("{} no longer has a case {}", key.suite, key.name));
}

std::string why_unreached(const RunResult& result, const CaseKey& key) {
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      const Verdict& verdict = one.attempt().verdict;
      if (suite.name == key.suite && verdict.status != Status::filtered && !verdict.message.empty()) {
        return verdict.message;
      }
    }
  }
  return "it is no longer among the tests";
}

}  // namespace

const Attempt* FoundCase::fault() const {
  if (!result) return nullptr;
  if (is_bad(result->status())) return &result->attempt();
  const auto found =
      std::ranges::find_if(result->attempts, [](const Attempt& one) { return is_bad(one.verdict.status); });
  return found == result->attempts.end() ? nullptr : &*found;
}

FoundCase find_case(const CaseChoice& choice, RunParser parse) {
  if (choice.text.empty()) throw UsageError("the case's name is empty");
  const StoreChoice& store = choice.store;
  const auto state_folder = find_state_folder(store);
  const bool names_history = !store.folder.empty() || store.variant || store.run;
  if (!choice.paths.empty() || (!state_folder && !names_history)) return find_by_listing(choice, parse);
  std::optional<FoundCase> found = find_in_history(choice, state_folder.value_or(""));
  if (!found) {
    throw UsageError(
        fmt::format("no stored case matches '{}'; if it has not run yet, name its program after it", choice.text));
  }
  add_program_arguments(choice, found->words);
  found->parse = parse;
  return std::move(*found);
}

void visit_case(const FoundCase& found, WithFixtures fixtures, const std::function<void(const ReadyCase&)>& visit) {
  const FolderChange change(found.folder, "; name the program after the case");
  Arguments arguments = arguments_from(found);
  arguments.run.shuffle_seed = found.shuffle_seed;
  arguments.focus = {found.key.suite, found.key.name, fixtures == WithFixtures::yes};
  Preparation preparation = prepare(arguments);
  const RunOptions& options = preparation.options;
  if (!preparation.focus) throw UsageError(fmt::format("{} is no longer among the tests", found.key.suite));
  Entry& focus = preparation.entries[*preparation.focus];
  if (const Attempt* const fault = found.fault(); fault != nullptr && fault->verdict.cause == Cause::listing) {
    focus.program.framework = plain_framework;
  }

  Runner runner(std::move(preparation.entries), options, {});
  if (std::optional<PausedEntry> paused = runner.run_until(*preparation.focus)) {
    try {
      // The run is paused, so its own handler would not stop the process.
      const SignalChange stops(SIGTSTP, SIG_DFL);
      auto& [entry, results, request] = *paused;
      const std::uint32_t index = index_of(found.key, entry, results);
      const CaseRecord& one = results.cases[index];
      request.cases = {one.id()};
      request.whole_program =
          results.whole_program && (results.runnable == 1 || one.availability == Availability::unselectable);
      request.sharing = SetupSharing::none;
      visit({arguments, entry, results, index, std::move(request), options.executor});
    } catch (...) {
      runner.finish();  // cleans up the fixtures
      throw;
    }
    runner.finish();
    return;
  }
  const RunResult result = runner.finish().result;
  if (result.signal != 0) throw Interrupted(result.signal);
  throw UsageError(fmt::format("cannot reach {}: {}", found.key.name, why_unreached(result, found.key)));
}

CommandLine command_line_of(const ReadyCase& ready, Describe::Purpose purpose) {
  std::optional<CommandLine> line;
  BlockingClient(ready.executor).ask(Describe{ready.request, purpose}, [&](Report report) {
    if (auto* const described = std::get_if<CommandLine>(&report)) line = std::move(*described);
  });
  if (!line) throw ProtocolError("the executor did not give the case's command line");
  return std::move(*line);
}

}  // namespace cordon
