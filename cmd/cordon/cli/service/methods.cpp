#include "cli/service/methods.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "executors/blocking_client.hpp"
#include "executors/launchers.hpp"
#include "generate/factory.hpp"
#include "history/reader.hpp"
#include "run/runner.hpp"
#include "sources/entry_finder.hpp"
#include "sources/programs.hpp"
#include "workflow/rebuild_detector.hpp"
#include "workflow/running.hpp"

namespace cordon::service {
namespace {

template <typename Value>
Value parameter(const Json& params, const char* key, const Value& otherwise) {
  try {
    return params.value(key, otherwise);
  } catch (const Json::exception&) {
    const char* const kind = std::is_same_v<Value, bool>    ? "true or false"
                             : std::is_same_v<Value, Words> ? "a list of strings"
                                                            : "a string";
    throw RpcError(RpcError::Code::invalid_params, fmt::format("{} must be {}", key, kind));
  }
}

std::string text_parameter(const Json& params, const char* key) { return parameter(params, key, std::string()); }

Words with_options(Words words, const Json& params) {
  const Words options = parameter(params, "options", Words());
  const auto dashes = std::ranges::find(options, "--");
  words.insert(std::ranges::find(words, "--"), options.begin(), dashes);
  const bool has_dashes = std::ranges::count(words, "--") > 0;
  if (dashes != options.end()) words.insert(words.end(), has_dashes ? dashes + 1 : dashes, options.end());
  return words;
}

// Replaces each -k of the words, however it is spelt, by one that asks for them all and for `filters`.
Words with_filters(const Words& words, Words filters) {
  Words rest;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    if ((*word == "-k" || *word == "--filter") && word + 1 != words.end()) {
      filters.push_back(*++word);
    } else if (word->starts_with("--filter=") || (word->starts_with("-k") && word->size() > 2)) {
      filters.push_back(word->substr(word->starts_with("-k") ? 2 : word->find('=') + 1));
    } else {
      rest.push_back(*word);
    }
  }
  if (!filters.empty()) rest.insert(rest.end(), {"-k", fmt::format("({})", fmt::join(filters, ") and ("))});
  rest.insert(rest.end(), word, words.end());
  return rest;
}

// What a request selects.
class Selection {
 public:
  Selection(const Words& given, const Json& params) {
    allow_only(params, {"filter", "options", "tests"});
    filter_ = text_parameter(params, "filter");
    words_ = with_filters(with_options(given, params), filter_.empty() ? Words() : Words{filter_});
    const auto tests = params.find("tests");
    if (tests == params.end()) return;
    if (!tests->is_array() || tests->empty())
      throw RpcError(RpcError::Code::invalid_params, "tests must be a list of one or more");
    for (const Json& test : *tests) {
      if (!test.contains("suite")) throw RpcError(RpcError::Code::invalid_params, "each of tests needs a suite");
      allow_only(test, {"suite", "name", "tags", "outcomes", "framework", "file", "line", "disabled", "error"});
      const std::string suite = text_parameter(test, "suite");
      const std::string name = text_parameter(test, "name");
      chosen_[dumped(suite)].insert(test.contains("name") ? dumped(name) : "");
      terms_.push_back("suite:" + Filter::quoted(suite) +
                       (test.contains("name") ? " and name:" + Filter::quoted(name) : ""));
    }
  }

  [[nodiscard]] Arguments arguments() const {
    // Parsed alone first, so that an error quotes the filter as the client sent it.
    if (!filter_.empty()) std::ignore = Filter(filter_);
    Arguments parsed = parse_run_words(words_);
    if (chosen_.empty()) return parsed;
    // Names are compared as JSON has them. The history gets the nearest filter, for `cordon resume`.
    parsed.words = with_filters(words_, {fmt::format("({})", fmt::join(terms_, ") or ("))});
    parsed.has_filter = true;
    parsed.run.filter.narrow([chosen = chosen_](std::string_view suite, const Candidate* one) {
      const auto names = chosen.find(dumped(suite));
      return names != chosen.end() &&
             (one == nullptr || names->second.contains("") || names->second.contains(dumped(one->name)));
    });
    return parsed;
  }

 private:
  std::string filter_;
  Words words_;
  Words terms_;
  std::map<std::string, std::set<std::string>> chosen_;  // by suite; the empty name stands for all
};

std::map<CaseKey, std::vector<CaseOutcome>> past_outcomes(const Preparation& preparation, Json& notices) {
  std::map<CaseKey, std::vector<CaseOutcome>> outcomes;
  if (std::error_code unreadable; !exists(preparation.state_folder / store_name, unreadable)) return outcomes;
  try {
    Database store = open_store_to_read(preparation.state_folder);
    for (CaseHistory& one : HistoryReader(store, preparation.options.variant).cases())
      outcomes[one.key] = std::move(one.outcomes);
  } catch (const StoreError& error) {
    notices.push_back(fmt::format("the history cannot be read: {}", error.what()));
  }
  return outcomes;
}

// A program that names its cases only as it runs has, for each run, the worst of their outcomes.
std::vector<CaseOutcome> outcomes_of_whole(const std::map<CaseKey, std::vector<CaseOutcome>>& outcomes,
                                           const std::string& suite) {
  std::map<RunId, CaseOutcome, std::greater<>> by_run;
  for (auto one = outcomes.lower_bound({suite, ""}); one != outcomes.end() && one->first.suite == suite; ++one) {
    for (const CaseOutcome& outcome : one->second) {
      const auto [whole, is_new] = by_run.emplace(outcome.run, outcome);
      if (is_new) continue;
      if (!whole->second.is_fault() && outcome.status != Status::skipped) whole->second.status = outcome.status;
      whole->second.duration += outcome.duration;
    }
  }
  std::vector<CaseOutcome> wholes;
  for (const auto& [run, outcome] : by_run) wholes.push_back(outcome);
  return wholes;
}

// A relative source path starts from the compiler's folder, which is usually the program's folder or one above it.
std::string findable(const std::string& file, const std::filesystem::path& program) {
  if (file.starts_with('/')) return file;
  std::error_code unreadable;
  for (auto folder = program.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_regular_file(folder / file, unreadable)) return weakly_canonical(folder / file, unreadable);
  }
  return file;
}

Json describe_test(const SuiteResult& suite, const CaseResult& one, const std::vector<CaseOutcome>& outcomes) {
  Json test{{"suite", suite.name}, {"name", one.name}, {"tags", one.tags.vector()}, {"outcomes", Json::array()}};
  if (!suite.framework.empty()) test["framework"] = suite.framework;
  if (!one.file.empty()) test["file"] = one.file.str();
  if (one.line != 0) test["line"] = one.line;
  if (one.status() == Status::skipped) test["disabled"] = true;
  if (one.status() == Status::unresolved) test["error"] = one.attempt().verdict.message;
  for (const CaseOutcome& outcome : outcomes) {
    test["outcomes"].push_back({{"run", outcome.run},
                                {"status", name_of(outcome.status)},
                                {"seconds", seconds_of(outcome.duration)},
                                {"flaky", outcome.mixed && outcome.status == Status::passed}});
  }
  return test;
}

Json list_tests(Arguments arguments) {
  arguments.sources.builds = false;
  arguments.verb = Arguments::Verb::list;
  Preparation preparation = prepare(arguments);
  const Snapshot files = take_snapshot(preparation);
  const RunResult result = list_entries(preparation.entries, preparation.options).result;
  Json listing{
      {"tests", Json::array()}, {"notices", result.notices}, {"builds", Json::array()}, {"stamps", files.stamps}};
  auto outcomes = arguments.uses_history ? past_outcomes(preparation, listing["notices"])
                                         : std::map<CaseKey, std::vector<CaseOutcome>>();
  const EntryFinder finder(preparation.entries);
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::filtered) continue;
      const auto entry = finder.find(suite.name, one.name);
      listing["tests"].push_back(describe_test(
          suite, one, suite.runs_whole() ? outcomes_of_whole(outcomes, suite.name) : outcomes[{suite.name, one.name}]));
      if (entry && !one.file.empty())
        listing["tests"].back()["file"] = findable(one.file.str(), preparation.entries[*entry].program.path);
      listing["builds"].push_back(entry ? files.builds[*entry] : "");
    }
  }
  return listing;
}

}  // namespace

void allow_only(const Json& params, std::initializer_list<std::string_view> keys) {
  for (const auto& item : params.items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    throw RpcError(RpcError::Code::invalid_params, fmt::format("'{}' is not among the parameters ({})", item.key(),
                                                               fmt::join(keys.begin(), keys.end(), ", ")));
  }
}

Work to_list(const Words& words, const Json& params) {
  return [selection = Selection(words, params)] { return list_tests(selection.arguments()); };
}

Work to_run(const Words& words, const Json& params) {
  return [selection = Selection(words, params)] {
    Arguments arguments = selection.arguments();
    if (arguments.verb != Arguments::Verb::run) throw UsageError("-N runs nothing; use the method list");
    if (!arguments.reports.files[&events_format].empty())
      throw UsageError("--events cannot be used, since the events are sent as notifications");
    arguments.reports.files[&events_format] = "-";
    arguments.reports.has_console = false;
    return Json{{"exit_status", exit_status(*run_cases(arguments))}};
  };
}

Work to_create(const Json& params) {
  allow_only(params, {"factory", "name", "location", "tags", "fixture", "headers", "main", "inputs", "arguments",
                      "timeout", "force"});
  const FactoryRequest request{.name = text_parameter(params, "name"),
                               .location = text_parameter(params, "location"),
                               .tags = parameter(params, "tags", Words()),
                               .fixture = text_parameter(params, "fixture"),
                               .headers = parameter(params, "headers", Words()),
                               .has_main = parameter(params, "main", true),
                               .inputs = text_parameter(params, "inputs"),
                               .words = parameter(params, "arguments", Words())};
  const std::string factory = parameter<std::string>(params, "factory", request.inputs.empty() ? "gtest" : "inputs");
  return [=, timeout = text_parameter(params, "timeout"), replaces = parameter(params, "force", false)] {
    FactoryRequest wanted = request;
    if (!timeout.empty()) wanted.timeout = parse_duration(timeout);
    const FactoryOutput output = factory_named(factory).make(wanted);
    Json made{{"files", Json::array()}, {"advice", output.advice}, {"commands", output.commands}};
    for (const GeneratedFile& file : output.files)
      made["files"].push_back({{"path", file.path.string()}, {"text", file.text}});
    if (request.location != "-") write_generated_files(output.files, replaces);
    return made;
  };
}

Json describe_registry() {
  Json registry{{"version", CORDON_VERSION}};
  BlockingClient executor(helper_path("cordon-executor"));
  for (const std::string& name : executor.greeting().frameworks) registry["frameworks"].push_back({{"name", name}});
  registry["launchers"].push_back({{"name", "local"}, {"summary", "Run on this machine"}});
  for (const Launcher& launcher : launchers())
    registry["launchers"].push_back({{"name", launcher.name}, {"summary", launcher.help}});
  for (const auto& factory : factories())
    registry["factories"].push_back({{"name", factory.name}, {"summary", factory.summary}});
  return registry;
}

}  // namespace cordon::service
