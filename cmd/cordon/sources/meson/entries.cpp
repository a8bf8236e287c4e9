#include "sources/meson/entries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/unique_names.hpp"
#include "sources/tree_entry.hpp"

namespace cordon::meson {
namespace {

constexpr RunnerRules meson_rules{.runner = "meson test",
                                  .keeps_order_with_one_job = true,
                                  .runs_as_one_case_if_unlisted = true,
                                  .keeps_own_timeout = true,
                                  .keeps_own_wrapper = true};

// Meson writes a suite as "project:suite", and as "project" for a test that is in none.
std::vector<std::string> tags_of(const TestRecord& test) {
  std::vector<std::string> tags = test.list("subproject");
  for (const std::string& suite : test.list("suite")) {
    if (const std::size_t colon = suite.find(':'); colon != std::string::npos)
      append(tags, {suite.substr(colon + 1), suite});
  }
  return tags;
}

Duration timeout_of(const TestRecord& test, const SourceOptions& options) {
  constexpr double meson_default = 30;  // which a tree does not tell from a timeout that the test sets
  constexpr double longest = 1e9;       // leaves room in a Duration to add the time of day
  double seconds = std::stod(test.value("timeout"));
  if (seconds == meson_default && options.timeout) seconds = seconds_of(*options.timeout);
  const double multiplier = options.meson.timeout_multiplier.value_or(std::stod(test.value("multiplier")));
  if (seconds <= 0 || multiplier <= 0) return {};
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::min(seconds * multiplier, longest)));
}

Expectation expectation_of(const TestRecord& test) {
  Expectation expectation{.runner = RunnerTerms{meson_rules.runner, "should_fail"},
                          .will_fail = test.has("should_fail"),
                          .reads_report = test.value("protocol") == "tap"};
  if (expectation.reads_report) {
    expectation.skip_status.reset();
    expectation.is_read_as_tap = true;
    return expectation;
  }
  expectation.may_fail_by_abort = true;
  expectation.success_status = std::stoi(test.value("success_status"));
  for (auto* const special : {&expectation.skip_status, &expectation.unresolved_status}) {
    if (*special == expectation.success_status) special->reset();
  }
  return expectation;
}

void read_selected(const TestRecord& test, const SourceOptions& options, Entry& entry) {
  const std::vector<std::string> command = test.list("command");
  Program& program = entry.program;
  program.path = command.front();
  program.arguments.assign(command.begin() + 1, command.end());
  program.wrapper = test.list("wrapper");
  program.environment = test.list("variable");
  program.directory = test.value("folder");
  if (test.value("protocol") == "tap") program.framework = "tap";
  entry.written_environment = test.list("written_variable");
  entry.cost = std::stod(test.value("priority"));
  entry.policy.timeout = timeout_of(test, options);
  entry.policy.claims.serial = test.has("serial");
  entry.policy.expectation = expectation_of(test);
  require_built_program(entry, test.list("needs"));
}

Entry entry_of(const TestRecord& test, const SourceOptions& options) {
  const std::string prefix = test.has("subproject") ? test.value("subproject") + ":" : "";
  Entry entry = whole_program_entry(prefix + test.value("name"), meson_rules);
  entry.tags = tags_of(test);
  if (!test.has("selected")) {
    entry.state = Entry::State::filtered;
  } else if (!test.has("command")) {
    entry.state = Entry::State::disabled;
    entry.reason = "it is built for another machine, and the cross file has no exe_wrapper";
  } else {
    read_selected(test, options, entry);
  }
  return entry;
}

// A test that is not parallel starts once all before it have ended, and none after it starts until it has ended.
void queue_around_serial_entries(std::span<Entry> entries) {
  std::vector<std::size_t> last_serial;
  std::vector<std::size_t> since_then;  // including that one
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const bool is_serial = entries[index].policy.claims.serial;
    entries[index].queues_behind = is_serial ? std::exchange(since_then, {}) : last_serial;
    if (is_serial) last_serial = {index};
    since_then.push_back(index);
  }
}

}  // namespace

SourceContents contents_for(std::span<const TestRecord> tests, const SourceOptions& options) {
  SourceContents contents;
  std::vector<std::string*> names;
  contents.entries.reserve(tests.size());
  for (const TestRecord& test : tests) names.push_back(&contents.entries.emplace_back(entry_of(test, options)).name);
  number_repeats(names);
  for (Entry& entry : contents.entries) entry.suite = entry.name;
  queue_around_serial_entries(contents.entries);

  const auto unread = std::ranges::find_if(tests, [](const TestRecord& test) {
    const std::string protocol = test.value("protocol");
    return !protocol.empty() && protocol != "exitcode" && protocol != "gtest" && protocol != "tap";
  });
  if (unread != tests.end()) {
    contents.notices.push_back(
        fmt::format("cordon does not read the protocol {}, so only the exit status judges tests such as {}",
                    unread->value("protocol"), unread->value("name")));
  }
  return contents;
}

}  // namespace cordon::meson
