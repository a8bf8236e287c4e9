#include "cli/service/methods.hpp"

#include <fmt/format.h>

#include <map>

#include "cli/launchers.hpp"
#include "cli/lookout.hpp"
#include "cli/run.hpp"
#include "history/archive.hpp"
#include "report/text.hpp"
#include "run/lone_executor.hpp"
#include "run/runner.hpp"
#include "suite/entry_finder.hpp"
#include "suite/quantities.hpp"
#include "suite/usage_error.hpp"
#include "triage/factories/factory.hpp"

namespace cordon::service {
namespace {

// A misspelt `tests` would otherwise run everything.
void allow_only(const Json& params, std::initializer_list<std::string_view> keys) {
  for (const auto& item : params.items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    throw RpcError(RpcError::Code::invalid_params,
                   fmt::format("'{}' is not one of {}", item.key(), fmt::join(keys, ", ")));
  }
}

Words with_options(Words words, const Json& params) {
  const Words options = params.value("options", Words());
  const auto dashes = std::ranges::find(options, "--");
  words.insert(std::ranges::find(words, "--"), options.begin(), dashes);
  const bool has_dashes = std::ranges::count(words, "--") > 0;
  if (dashes != options.end()) words.insert(words.end(), has_dashes ? dashes + 1 : dashes, options.end());
  return words;
}

// It joins the words, so that `cordon resume` finds it in the history.
void add_filter(Words& words, std::string filter) {
  const auto dashes = std::ranges::find(words, "--");
  const auto option =
      std::find_if(words.begin(), dashes, [](const std::string& word) { return word == "-k" || word == "--filter"; });
  if (option == dashes || option + 1 == dashes) {
    words.insert(dashes, {"-k", std::move(filter)});
  } else {
    option[1] = fmt::format("({}) and ({})", option[1], filter);
  }
}

Words words_for(const Words& given, const Json& params) {
  allow_only(params, {"filter", "options", "tests"});
  Words words = with_options(given, params);
  if (params.contains("filter")) add_filter(words, params.at("filter"));
  if (!params.contains("tests")) return words;
  Words choices;
  for (const Json& test : params.at("tests").get_ref<const Json::array_t&>()) {
    std::string& choice = choices.emplace_back("suite:" + Filter::quoted(test.at("suite").get<std::string>()));
    if (test.contains("name")) choice += " and name:" + Filter::quoted(test.at("name").get<std::string>());
  }
  if (choices.empty()) throw RpcError(RpcError::Code::invalid_params, "tests is empty");
  add_filter(words, fmt::format("({})", fmt::join(choices, ") or (")));
  return words;
}

std::map<CaseKey, std::vector<CaseOutcome>> past_outcomes(const Preparation& preparation, Json& notices) {
  std::map<CaseKey, std::vector<CaseOutcome>> outcomes;
  if (std::error_code unreadable; !exists(preparation.state_folder / store_name, unreadable)) return outcomes;
  try {
    Database store = open_store_to_read(preparation.state_folder);
    for (CaseHistory& one : Archive(store, preparation.options.variant).cases())
      outcomes[one.key] = std::move(one.outcomes);
  } catch (const StoreError& error) {
    notices.push_back(fmt::format("the history cannot be read: {}", error.what()));
  }
  return outcomes;
}

Json describe_test(const SuiteResult& suite, const CaseResult& one, const std::vector<CaseOutcome>& outcomes) {
  Json test{{"suite", suite.name}, {"name", one.name}, {"tags", one.tags}, {"outcomes", Json::array()}};
  if (!suite.framework.empty()) test["framework"] = suite.framework;
  if (!one.file.empty()) test["file"] = one.file;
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

Json list_tests(const Words& words) {
  Arguments arguments = parse_run_words(words);
  arguments.verb = Arguments::Verb::list;
  arguments.run.nodes.clear();
  Preparation preparation = prepare(arguments);
  preparation.options.list_only = true;
  const Survey files = survey(preparation);
  const RunResult result = run_entries(preparation.entries, preparation.options, {}).result;
  if (result.signal != 0) throw Interrupted(result.signal);
  Json listing{
      {"tests", Json::array()}, {"notices", result.notices}, {"builds", Json::array()}, {"stamps", files.stamps}};
  auto outcomes = arguments.uses_history ? past_outcomes(preparation, listing["notices"])
                                         : std::map<CaseKey, std::vector<CaseOutcome>>();
  const EntryFinder finder(preparation.entries);
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::filtered) continue;
      const auto entry = finder.find(suite.name, one.name);
      listing["tests"].push_back(describe_test(suite, one, outcomes[{suite.name, one.name}]));
      listing["builds"].push_back(entry ? files.builds[*entry] : "");
    }
  }
  return listing;
}

}  // namespace

Deed to_list(const Words& words, const Json& params) {
  return [all = words_for(words, params)] { return list_tests(all); };
}

Deed to_run(const Words& words, const Json& params) {
  return [all = words_for(words, params)] {
    Arguments arguments = parse_run_words(all);
    if (arguments.verb != Arguments::Verb::run) throw UsageError("-N runs nothing; use the method list");
    arguments.reports.events = "-";
    return Json{{"exit_status", exit_status(*run_cases(arguments))}};
  };
}

Deed to_create(const Json& params) {
  allow_only(params, {"factory", "name", "location", "tags", "fixture", "headers", "main", "inputs", "arguments",
                      "timeout", "force"});
  const Commission commission{.name = params.value("name", ""),
                              .location = params.value("location", ""),
                              .tags = params.value("tags", Words()),
                              .fixture = params.value("fixture", ""),
                              .headers = params.value("headers", Words()),
                              .has_main = params.value("main", true),
                              .inputs = params.value("inputs", ""),
                              .words = params.value("arguments", Words())};
  const std::string factory = params.value("factory", commission.inputs.empty() ? "gtest" : "inputs");
  return [=, timeout = params.value("timeout", ""), replaces = params.value("force", false)] {
    Commission wanted = commission;
    if (!timeout.empty()) wanted.timeout = parse_duration(timeout);
    const Delivery delivery = factory_named(factory)->make(wanted);
    Json made{{"files", Json::array()}, {"advice", delivery.advice}, {"commands", delivery.commands}};
    for (const Draft& draft : delivery.drafts)
      made["files"].push_back({{"path", draft.path.string()}, {"text", draft.text}});
    if (commission.location != "-") write_drafts(delivery.drafts, replaces);
    return made;
  };
}

Deed to_tell_registry() {
  return [] {
    Json registry{{"version", CORDON_VERSION}};
    LoneExecutor executor(helper_path("cordon-executor"));
    for (const std::string& name : executor.greeting().frameworks) registry["frameworks"].push_back({{"name", name}});
    registry["launchers"].push_back({{"name", "local"}, {"summary", "Run on this machine"}});
    for (const Launcher& launcher : launchers())
      registry["launchers"].push_back({{"name", launcher.name}, {"summary", launcher.help}});
    for (const auto& factory : factories())
      registry["factories"].push_back({{"name", factory->name()}, {"summary", factory->summary()}});
    return registry;
  };
}

}  // namespace cordon::service
