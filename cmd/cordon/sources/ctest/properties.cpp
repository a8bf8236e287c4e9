#include "sources/ctest/properties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "base/append.hpp"
#include "sources/ctest/regex.hpp"
#include "sources/tree_entry.hpp"

namespace cordon::ctest {
namespace {

namespace fs = std::filesystem;

constexpr RunnerRules ctest_rules{.runner = "ctest",
                                  .may_be_built_during_run = true,
                                  .keeps_order_with_one_job = true,
                                  .runs_as_one_case_if_unlisted = true,
                                  .keeps_own_timeout = true,
                                  .keeps_own_wrapper = true,
                                  .defaults_to_one_job = true};

bool is_honoured(std::string_view property) {
  static const std::set<std::string_view> honoured = {"COST",
                                                      "DEPENDS",
                                                      "DISABLED",
                                                      "ENVIRONMENT",
                                                      "ENVIRONMENT_MODIFICATION",
                                                      "FAIL_REGULAR_EXPRESSION",
                                                      "FIXTURES_CLEANUP",
                                                      "FIXTURES_REQUIRED",
                                                      "FIXTURES_SETUP",
                                                      "GENERATED_RESOURCE_SPEC_FILE",
                                                      "LABELS",
                                                      "PASS_REGULAR_EXPRESSION",
                                                      "PROCESSORS",
                                                      "PROCESSOR_AFFINITY",
                                                      "REQUIRED_FILES",
                                                      "RESOURCE_GROUPS",
                                                      "RESOURCE_LOCK",
                                                      "RUN_SERIAL",
                                                      "SKIP_REGULAR_EXPRESSION",
                                                      "SKIP_RETURN_CODE",
                                                      "TIMEOUT",
                                                      "TIMEOUT_AFTER_MATCH",
                                                      "TIMEOUT_SIGNAL_GRACE_PERIOD",
                                                      "TIMEOUT_SIGNAL_NAME",
                                                      "WILL_FAIL",
                                                      "WORKING_DIRECTORY"};
  // The others say where CMake saw the test, and ask for nothing.
  return honoured.contains(property) || property.starts_with('_') || property == "DEF_SOURCE_LINE";
}

bool is_on(const Test& test, std::string_view property) { return test.value(property) == "true"; }

bool is_negative(const std::string& number) { return std::strtod(number.c_str(), nullptr) < 0; }

// The change that NAME=operation:value results in, if it is valid. `original` is the environment that `reset` returns
// to.
std::optional<std::string> resolve_modification(const std::string& modification, const Environment& original,
                                                const Environment& current) {
  const std::size_t equals = modification.find('=');
  const std::size_t colon = modification.find(':', equals);
  if (colon == std::string::npos) return std::nullopt;
  const std::string name = modification.substr(0, equals);
  const std::string operation = modification.substr(equals + 1, colon - equals - 1);
  const std::string value = modification.substr(colon + 1);
  if (operation == "reset") return original.restorer(name);
  if (operation == "set") return name + "=" + value;
  if (operation == "unset") return name;

  static const std::map<std::string, std::string> separators = {
      {"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}};
  const std::string old = current.get(name).value_or("");
  for (const auto& [kind, separator] : separators) {
    const std::string joint = old.empty() ? "" : separator;
    if (operation == kind + "_append") return fmt::format("{}={}{}{}", name, old, joint, value);
    if (operation == kind + "_prepend") return fmt::format("{}={}{}{}", name, value, joint, old);
  }
  return std::nullopt;
}

void read_timeout_signal(const Test& test, Entry& entry) {
  static const std::map<std::string, int> signals = {
      {"SIGINT", SIGINT}, {"SIGQUIT", SIGQUIT}, {"SIGTERM", SIGTERM}, {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}};
  const auto name = test.value("TIMEOUT_SIGNAL_NAME");
  const auto period = test.value("TIMEOUT_SIGNAL_GRACE_PERIOD");
  const Duration grace = seconds_in(period.value_or("1"));
  if (name && !signals.contains(*name)) {
    entry.make_unusable(
        fmt::format("its TIMEOUT_SIGNAL_NAME, {}, is not SIGINT, SIGQUIT, SIGTERM, SIGUSR1 or SIGUSR2", *name));
  } else if (grace == Duration::zero() || grace > std::chrono::minutes(1)) {
    entry.make_unusable(fmt::format("its TIMEOUT_SIGNAL_GRACE_PERIOD, {}, is not above 0 and at most 60", *period));
  } else if (name) {
    entry.policy.timeout_signal = signals.at(*name);
    entry.policy.grace = grace;
  }
}

Claims claims_of(const Test& test) {
  return {.locks = test.list("RESOURCE_LOCK"),
          .slots = static_cast<std::uint32_t>(std::stoul(test.value("PROCESSORS").value_or("1"))),
          .serial = is_on(test, "RUN_SERIAL"),
          .binds_processors = is_on(test, "PROCESSOR_AFFINITY"),
          .resource_groups = test.resource_groups};
}

// Where ctest looks when a test starts: at the path, in a configuration's folder beside it, then along PATH.
std::optional<std::string> find_late(const Program& program, const std::string& configuration,
                                     const Environment& environment) {
  const fs::path written = fs::path(program.directory) / program.path;
  std::vector<fs::path> candidates = {written};
  const Words usual = {"Release", "Debug", "MinSizeRel", "RelWithDebInfo"};
  for (const std::string& folder : configuration.empty() ? usual : Words{configuration}) {
    candidates.push_back(written.parent_path() / folder / written.filename());
  }
  candidates.emplace_back(environment.find_program(program.path, program.directory));
  for (const fs::path& candidate : candidates) {
    std::error_code error;
    if (candidate.is_absolute() && is_regular_file(candidate, error)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

Duration seconds_in(const std::string& text) {
  constexpr double longest = 1e9;  // leaves room in a Duration to add the time of day
  const double seconds = std::strtod(text.c_str(), nullptr);
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds > 0 ? std::min(seconds, longest) : 0));
}

PropertyReader::PropertyReader(fs::path tree, const Listing& listing, Duration timeout)
    : tree_(std::move(tree)), listing_(listing), timeout_(timeout) {
  Environment environment = Environment::of_this_process();
  environment.apply(listing.environment);
  environment_ = std::make_shared<const Environment>(std::move(environment));
}

Entry PropertyReader::entry_for(const Test& test) {
  Entry entry = whole_program_entry(test.name, ctest_rules);
  entry.tags = test.list("LABELS");
  entry.fixtures = {test.list("FIXTURES_SETUP"), test.list("FIXTURES_REQUIRED"), test.list("FIXTURES_CLEANUP")};
  entry.cost = std::strtod(test.value("COST").value_or("0").c_str(), nullptr);
  entry.writes_resource_spec = test.value("GENERATED_RESOURCE_SPEC_FILE").value_or("");
  if (const Words& command = test.command.empty() ? test.written_command : test.command; !command.empty()) {
    entry.program.path = command.front();
    entry.program.arguments.assign(command.begin() + 1, command.end());
  }
  entry.program.wrapper = test.launcher;
  entry.program.directory = tree_ / test.value("WORKING_DIRECTORY").value_or("");
  entry.policy.claims = claims_of(test);
  read_environment(test, entry);
  read_timeouts(test, entry);
  read_expectation(test, entry);
  notice_unhonoured(test);

  if (is_on(test, "DISABLED")) {
    entry.state = Entry::State::disabled;
    entry.reason = "disabled";
  } else if (!test.available) {
    entry.make_unusable(
        listing_.configuration.empty()
            ? "it is not available without a configuration; name one with -C, as in -C Debug"
            : fmt::format("it is not available in the configuration {}; name another with -C", listing_.configuration));
  } else if (entry.state == Entry::State::runs) {
    defer_checks(test, entry);
  }
  return entry;
}

void PropertyReader::read_environment(const Test& test, Entry& entry) const {
  Words& changes = entry.program.environment;
  changes = listing_.environment;
  const Words& settings = test.list("ENVIRONMENT");
  append(changes, settings);
  entry.written_environment = settings;
  if (const Words& modifications = test.list("ENVIRONMENT_MODIFICATION"); !modifications.empty()) {
    // Only the variables that are named, since this is done for each of many thousand tests.
    Environment original;
    for (const std::string& text : modifications)
      original.apply(environment_->restorer(text.substr(0, text.find('='))));
    original.apply(settings);
    Environment current = original;
    for (const std::string& modification : modifications) {
      entry.written_environment.push_back(modification);
      if (const auto change = resolve_modification(modification, original, current)) {
        current.apply(changes.emplace_back(*change));
      } else {
        entry.make_unusable(
            fmt::format("its ENVIRONMENT_MODIFICATION `{}` is not NAME=operation:value with an "
                        "operation that ctest knows",
                        modification));
      }
    }
  }
  changes.emplace_back("CTEST_RESOURCE_GROUP_COUNT");
}

void PropertyReader::read_timeouts(const Test& test, Entry& entry) {
  Policy& policy = entry.policy;
  const auto own = test.value("TIMEOUT");
  policy.timeout = own && !is_negative(*own) ? seconds_in(*own) : timeout_;
  if (const Words& after_match = test.list("TIMEOUT_AFTER_MATCH"); !after_match.empty()) {
    // Here it is a negative limit that means none, and zero ends the test at the match.
    if (!is_negative(after_match.front())) {
      policy.after_match.timeout = std::max<Duration>(seconds_in(after_match.front()), std::chrono::milliseconds(1));
    }
    for (auto pattern = after_match.begin() + 1; pattern != after_match.end(); ++pattern) {
      policy.after_match.patterns.push_back(translated(test, *pattern));
    }
    entry.program.keep_output = true;
  }
  read_timeout_signal(test, entry);
}

void PropertyReader::read_expectation(const Test& test, Entry& entry) {
  Expectation& expectation = entry.policy.expectation;
  expectation = {.skip_status = std::nullopt,
                 .unresolved_status = std::nullopt,
                 .runner = RunnerTerms{"ctest", "WILL_FAIL", "SKIP_RETURN_CODE"},
                 .will_fail = is_on(test, "WILL_FAIL")};
  if (const auto status = test.value("SKIP_RETURN_CODE")) expectation.skip_status = std::stoi(*status);
  for (const auto& [property, kind] : {std::pair("PASS_REGULAR_EXPRESSION", OutputPattern::Kind::pass),
                                       std::pair("FAIL_REGULAR_EXPRESSION", OutputPattern::Kind::fail),
                                       std::pair("SKIP_REGULAR_EXPRESSION", OutputPattern::Kind::skip)}) {
    for (const std::string& pattern : test.list(property)) {
      expectation.patterns.push_back({kind, pattern, translated(test, pattern)});
      entry.program.keep_output = true;
    }
  }
}

void PropertyReader::defer_checks(const Test& test, Entry& entry) const {
  const Words& files = test.list("REQUIRED_FILES");
  const bool lacks_program = test.command.empty();
  if (files.empty() && !lacks_program) return;
  entry.on_turn = [files, lacks_program, configuration = listing_.configuration,
                   environment = environment_](Entry& due) {
    for (const std::string& file : files) {
      const fs::path path = fs::path(due.program.directory) / file;
      if (std::error_code error; !exists(path, error)) {
        due.make_unusable(fmt::format("the file {}, which it requires, does not exist", path.string()));
        return;
      }
    }
    if (!lacks_program) return;
    if (const auto found = find_late(due.program, configuration, *environment)) {
      due.program.path = *found;
    } else {
      due.make_unusable(fmt::format("cannot find the program {}; build it first, or use --build", due.program.path));
    }
  };
}

void PropertyReader::notice_unhonoured(const Test& test) {
  for (const auto& [property, value] : test.properties) {
    if (is_honoured(property) || !unhonoured_.insert(property).second) continue;
    notices_.push_back(fmt::format("the test property {} has no effect under cordon; {} is the first test to set it",
                                   property, test.name));
  }
}

const std::string& PropertyReader::translated(const Test& test, const std::string& pattern) {
  const auto [place, is_new] = translations_.try_emplace(pattern);
  if (is_new) {
    Translation translation = translate_regex(pattern, listing_.most_groups);
    if (!translation.error.empty()) {
      notices_.push_back(fmt::format("the pattern `{}` of {} never matches, as under ctest: {}", pattern, test.name,
                                     translation.error));
    }
    place->second = std::move(translation.re2);
  }
  return place->second;
}

}  // namespace cordon::ctest
