#include "cli/exec/bazel.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/quantities.hpp"
#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "run/runner.hpp"
#include "sources/shard.hpp"

namespace cordon {
namespace {

// The program then only inherits them, so an adapter hides them from a framework whose cases it follows.
void disown_variables(Program& program, std::initializer_list<std::string_view> names) {
  std::erase_if(program.environment, [&](std::string_view change) {
    return std::ranges::count(names, change.substr(0, change.find('='))) > 0;
  });
}

// For when cordon selects the cases, and the program must not do so again.
void hide_selection(Program& program) {
  disown_variables(program, {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE"});
  append(program.environment,
         {"TESTBRIDGE_TEST_ONLY", "TEST_TOTAL_SHARDS", "TEST_SHARD_INDEX", "TEST_SHARD_STATUS_FILE"});
}

std::string bazel_text(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::uint32_t bazel_number(const char* name, std::uint32_t most = INT32_MAX) {
  try {
    return static_cast<std::uint32_t>(number_in(bazel_text(name), 0, most));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

// Leaves time to take the stacks and to write the reports.
void stop_before_timeout(RunOptions& options) {
  if (bazel_text("TEST_TIMEOUT").empty() || options.run_timeout != Duration::zero()) return;
  const Duration timeout = std::chrono::seconds(bazel_number("TEST_TIMEOUT"));
  options.run_timeout = timeout - std::min<Duration>(timeout / 4, std::chrono::seconds(2));
}

struct CaseSurvey {
  std::string framework;
  bool has_cases = false;  // that cordon can tell apart
  bool can_be_split = false;
};

CaseSurvey survey_cases(Entry entry, RunOptions& options) {
  hide_selection(entry.program);
  Runner runner({std::move(entry)}, options, {});
  CaseSurvey survey;
  if (const std::optional<PausedEntry> paused = runner.run_until(0)) {
    const EntryResults& results = paused->results;
    survey = {results.recognised.framework, results.recognised.result != Recognised::Result::one_case,
              !results.is_self_listing() &&
                  std::ranges::count(results.cases, Availability::unselectable, &CaseRecord::availability) == 0};
  }
  const RunResult listing = runner.finish().result;
  if (listing.signal != 0) throw Interrupted(listing.signal);
  if (options.run_timeout != Duration::zero())
    options.run_timeout = std::max(options.run_timeout - listing.duration, Duration(1));
  return survey;
}

// Bazel gives the same text to the tests of every framework, so it may be no expression.
Filter filter_or_word(const std::string& text) {
  try {
    return Filter(text);
  } catch (const UsageError&) {
    return Filter(Filter::quoted(text));
  }
}

// GoogleTest and Catch2 would read the variable themselves, each in its own syntax.
void apply_test_filter(const std::string& text, const CaseSurvey& survey, Program& program, RunOptions& options) {
  if (survey.framework == "gtest") {
    program.environment.insert(program.environment.begin(), "GTEST_FILTER=" + text);
  } else if (survey.framework == "catch2") {
    program.arguments.push_back(text);
  } else {
    options.filter = options.filter.and_also(filter_or_word(text));
  }
}

void take_shard(std::uint32_t count, const CaseSurvey& survey, Entry& entry, RunOptions& options) {
  const std::uint32_t index = bazel_number("TEST_SHARD_INDEX", count - 1);
  if (survey.can_be_split) {
    options.shard = std::make_shared<Shard>(index + 1, count);
    entry.rules.runs_as_one_case_if_unlisted = false;  // the other shards count on this one's part
  } else if (index > 0) {
    entry.state = Entry::State::elsewhere;
  }
  const std::string file = bazel_text("TEST_SHARD_STATUS_FILE");
  if (file.empty()) return;
  const Descriptor touched(checked("touching TEST_SHARD_STATUS_FILE " + file,
                                   [&] { return open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666); }));
}

}  // namespace

void keep_bazel_contract(Entry& entry, RunOptions& options) {
  Program& program = entry.program;
  disown_variables(program, {"BAZEL_TEST", "XML_OUTPUT_FILE", "TEST_PREMATURE_EXIT_FILE"});
  stop_before_timeout(options);
  if (options.artifacts.empty()) options.artifacts = bazel_text("TEST_UNDECLARED_OUTPUTS_DIR");

  const std::string filter = bazel_text("TESTBRIDGE_TEST_ONLY");
  const std::uint32_t shards = bazel_text("TEST_TOTAL_SHARDS").empty() ? 0 : bazel_number("TEST_TOTAL_SHARDS");
  const bool selects = !filter.empty() || shards > 0;
  // Bazel reads no verdict from the output.
  if (selects || !bazel_text("XML_OUTPUT_FILE").empty()) program.keep_output = false;
  const CaseSurvey survey = selects ? survey_cases(entry, options) : CaseSurvey();
  // Any other program gets the variables, and selects its own cases if it can.
  if (!survey.has_cases) return;
  hide_selection(program);
  options.may_be_empty = true;
  if (!filter.empty()) apply_test_filter(filter, survey, program, options);
  if (shards > 0) take_shard(shards, survey, entry, options);
}

}  // namespace cordon
