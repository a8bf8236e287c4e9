// The adapter for GoogleTest.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "frameworks/gtest/listing.hpp"
#include "frameworks/gtest/readers.hpp"
#include "frameworks/gtest/registry.hpp"
#include "frameworks/one_case.hpp"
#include "frameworks/redirected_report.hpp"
#include "isolation/text.hpp"
#include "preload/gtest_property_messages.hpp"
#include "preload/journal.hpp"

namespace cordon {
namespace gtest {
namespace {

constexpr std::string_view help_text = "This program contains tests written using";

// The kernel refuses an argument of 128 KiB.
constexpr std::size_t longest_filter_argument = 100'000;

constexpr std::string_view filter_flag = "--gtest_filter=";
constexpr std::string_view own_file_flag = "--gtest_flagfile=";
constexpr std::string_view abseil_file_flag = "--flagfile=";

std::string filter_argument(std::string_view filter) { return std::string(filter_flag).append(filter); }

// Of the cases that pass the filter, these leave only this one.
std::vector<std::string> shard_variables(const CaseId& id) {
  return {fmt::format("GTEST_TOTAL_SHARDS={}", id.matches), fmt::format("GTEST_SHARD_INDEX={}", id.match)};
}

// A variable, not a flag, because a death test restarts the program with the same flags but without the preload.
std::string stream_variable() { return fmt::format("GTEST_STREAM_RESULT_TO={}:1", journal::stream_host); }

// If the program mocks `write`, the mock would get the events before the preload does.
bool can_stream(const Subject& subject, const Settings& settings) {
  if (!subject.preloaded || settings.has_own_stream) return false;
  if (subject.image.address_of("__wrap_write")) return false;
  return subject.image.is_sanitized() || !subject.image.links_symbol("write") || !subject.image.address_of("write");
}

// Whether the program can record properties, but is stripped or built with another C++ library.
bool hides_properties(const ProgramImage& image) {
  using namespace gtest_property;
  if (!image.holds_text("Reserved key used in RecordProperty"))
    return image.links_symbol("RecordPropertyERKNSt3__1") || image.links_symbol("RecordPropertyERKSs");
  return !std::ranges::all_of(std::array{recorder, current_result, count, getter, journal::gtest_symbol::instance},
                              [&](const char* symbol) { return image.address_of(symbol).has_value(); });
}

enum class Reading : std::uint8_t { events, xml, printed };

// This process may lack the preload although the listing had it. There are then no events, and cordon's XML report
// must not replace one that the user asked for.
Reading reading_for(const Subject& subject, const Settings& settings, const Run& run) {
  if (is_one_case(run.dialect)) return can_stream(subject, settings) ? Reading::events : Reading::printed;
  if (subject.preloaded && run.dialect.starts_with(events_dialect)) return Reading::events;
  return settings.has_own_report ? Reading::printed : Reading::xml;
}

const ReportWording& gtest_wording() {
  static const std::string ran = R"(\[==========\] .* ran\..*\n\[  PASSED  \] .*)";
  static const ReportWording wording{.begun = R"(\[==========\] Running )",
                                     .none_ran = R"(\[==========\] 0 tests from 0 test \w+ ran\.)",
                                     .some_failed = ran + R"(\n(?:\[  SKIPPED \] .*\n)*\[  FAILED  \] .*)",
                                     .none_failed = ran,
                                     .failure = R"(^\[  FAILED  \] (\S+\.[^\s,]+).*)",
                                     .skip = R"(^\[  SKIPPED \] (\S+\.[^\s,]+).*)"};
  return wording;
}

Command command_to_list(const Subject& subject, const Settings& settings, const std::optional<std::string>& filter) {
  Command command{settings.other_arguments, settings.environment};
  command.arguments.insert(command.arguments.end(),
                           {"--gtest_list_tests", "--gtest_output=json:" + subject.report_path});
  if (filter) command.arguments.push_back(filter_argument(*filter));
  command.lists_gtest = true;
  return command;
}

// Other text may look like a printed listing.
bool has_class(const ProgramImage& image, const ListedCase& one) {
  const std::string name = one.id.name.substr(suite_of(one.id).size() + 1);
  return image.holds_text("_" + name.substr(0, name.find('/')) + "_Test");
}

std::optional<Listed> listed_in(const Trial& trial, const ProgramImage& image) {
  if (!trial.report.empty() || !trial.exited) return parse_json_listing(trial.report);
  const std::optional<Listed> printed = parse_printed_listing(trial.out);
  const auto is_real = [&](const ListedCase& one) { return has_class(image, one); };
  return printed && std::ranges::any_of(printed->cases, is_real) ? printed : std::nullopt;
}

// Each call of RUN_ALL_TESTS prints its cases, and overwrites the file.
bool has_printed_others(const Trial& trial, const Listed& listed, const ProgramImage& image) {
  const std::optional<Listed> printed = parse_printed_listing(trial.out);
  if (!printed || printed->cases.size() <= listed.cases.size()) return false;
  std::unordered_set<std::string_view> names;
  for (const ListedCase& one : listed.cases) names.insert(one.id.name);
  return std::ranges::any_of(
      printed->cases, [&](const ListedCase& one) { return !names.contains(one.id.name) && has_class(image, one); });
}

// Asks for one case, to see whether the program obeys cordon's filter. With `file_flag`, the filter goes in a file.
bool heeds_filter(const Subject& subject, const Settings& settings, const Listed& all, const TryProgram& try_program,
                  std::string_view file_flag = {}) {
  const std::string pattern = pattern_for(all.cases.front().id.name);
  Command command = command_to_list(subject, settings, pattern + ":");
  if (!file_flag.empty())
    command.input = std::exchange(command.arguments.back(), std::string(file_flag) + subject.input_path);
  const auto some = listed_in(try_program(command), subject.image);
  return some && all.cases.size() > 1 && !some->cases.empty() &&
         std::ranges::all_of(some->cases, [&](const ListedCase& one) { return pattern_for(one.id.name) == pattern; });
}

bool may_need_flag_file(const Listed& all) {
  std::size_t size = filter_flag.size();
  for (const ListedCase& one : all.cases) size += one.id.name.size() + 1;
  return size > longest_filter_argument;
}

// True since GoogleTest 1.18, which has flags for shards. The version of a shared library is not known.
bool may_read_shards_before_main(const ProgramImage& image) {
  return !image.holds_text(help_text) || image.holds_text("total_shards");
}

// Shards divide the cases that pass the filter, so the filter must be the same as in the listing.
void select_by_position(const Settings& settings, const CaseId& id, Command& command) {
  if (settings.filter) command.arguments.push_back(filter_argument("*"));
  command.case_environment = shard_variables(id);
}

void select_cases(const Subject& subject, const Run& run, Command& command) {
  std::string filter(filter_flag);
  // The trailing colon distinguishes this filter from one that the program's own `main` sets.
  for (const CaseId& id : run.cases) filter.append(pattern_for(id.name)).append(":");
  if (filter.size() > longest_filter_argument) {
    command.input = std::move(filter);
    const bool has_abseil = holds(run.dialect, with_abseil);
    filter = std::string(has_abseil ? abseil_file_flag : own_file_flag) + subject.input_path;
  }
  command.arguments.push_back(std::move(filter));
  if (run.cases.front().matches > 1) command.case_environment = shard_variables(run.cases.front());
}

Command command_to_select(const Subject& subject, const Settings& settings, const Run& run) {
  Command command{settings.other_arguments, settings.environment};
  if (is_one_case(run.dialect)) {
    // The controller does not know its cases, and so cannot write this report for it.
    std::erase(command.environment, "GTEST_OUTPUT");
    return {subject.program.arguments, command.environment};
  }
  if (run.dialect.ends_with(by_position) && run.cases.size() == 1) {
    select_by_position(settings, run.cases.front(), command);
  } else if (!run.whole_program) {
    select_cases(subject, run, command);
  } else if (settings.filter) {
    command.arguments.push_back(filter_argument(*settings.filter));
  }
  return command;
}

class GoogleTest final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("MakeAndRegisterTestInfo") || image.links_symbol("7testing14InitGoogleTest") ||
           image.holds_text(help_text);
  }

  // The type names of the test factories survive stripping.
  [[nodiscard]] bool holds_cases(const ProgramImage& image) const override {
    return image.holds_text("7testing8internal15TestFactoryImplI") ||
           image.holds_text("7testing8internal24ParameterizedTestFactoryI") ||
           image.address_of("_ZN7testing8internal16SuiteApiResolverINS_4TestEE19GetSetUpCaseOrSuiteEPKci") ||
           (image.links_symbol("MakeAndRegisterTestInfo") && !image.holds_text(help_text));
  }

  // GoogleMock reports leaked mocks.
  [[nodiscard]] bool checks_at_exit(const ProgramImage& image) const override {
    return image.links_symbol("7testing8internal25UntypedFunctionMockerBase") ||
           image.holds_text("found at program exit");
  }

  [[nodiscard]] const ReportWording* wording() const override { return &gtest_wording(); }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const Settings settings = settings_of(subject.program, subject.environment);
    if (!settings.refusal.empty()) return {Recognised::Result::refused, "", settings.refusal};
    const bool tries_stream = can_stream(subject, settings);
    if (settings.only_lists) return as_written("it only lists its cases");
    if (settings.has_own_shard) return as_written("it runs a shard of its cases");
    // cordon's report would replace the one that the user asked for.
    if (settings.has_own_report && !tries_stream) return as_written("it writes a report of its own");
    Command command = command_to_list(subject, settings, settings.filter ? std::optional("*") : std::nullopt);
    if (tries_stream) command.startup_environment = {stream_variable()};
    Trial trial = try_program(command);
    if (tries_stream && trial.streamed.empty() && holds(trial.err, "stream_result_to")) {
      command.startup_environment.clear();
      trial = try_program(command);
    }

    std::optional<Listed> listed = listed_in(trial, subject.image);
    if (!listed && holds(trial.out, help_text)) {
      return {Recognised::Result::refused,
              std::string(settings.has_foreign_arguments ? one_case_dialect : unproven_dialect),
              "GoogleTest printed its help and would run nothing: check its flags"};
    }
    if (!listed) return without_listing(subject, trial, "GoogleTest", settings.has_foreign_arguments);
    if (listed->is_partial && listed->cases.empty()) {
      return {Recognised::Result::one_case, std::string(unproven_dialect)};
    }
    if (listed->is_partial && has_printed_others(trial, *listed, subject.image)) {
      return {Recognised::Result::one_case, std::string(unproven_dialect),
              "its main runs GoogleTest more than once, with different filters, so it is one case"};
    }
    std::string dialect(trial.streamed.empty()            ? xml_dialect
                        : hides_properties(subject.image) ? events_and_xml_dialect
                                                          : events_dialect);
    const bool may_set_filter = !listed->cases.empty() && (listed->is_partial || trial.has_own_filter);
    if (may_set_filter && !heeds_filter(subject, settings, *listed, try_program)) {
      dialect += by_position;
    } else if (may_need_flag_file(*listed) && !heeds_filter(subject, settings, *listed, try_program, own_file_flag)) {
      dialect += with_abseil;
    }
    prepare_selection(listed->cases, settings, dialect.ends_with(by_position));
    if (settings.fails_without_cases && runs_nothing(listed->cases)) {
      return as_written("it selects no case, and is set to fail when none is selected");
    }
    return {Recognised::Result::listed, std::move(dialect), "", std::move(listed->cases)};
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    const Settings settings = settings_of(subject.program, subject.environment);
    Command command = command_to_select(subject, settings, run);
    const Reading reading = reading_for(subject, settings, run);
    if (reading == Reading::events) command.startup_environment = {stream_variable()};
    if (reading == Reading::events && run.dialect.starts_with(events_and_xml_dialect) && !settings.has_own_report)
      command.arguments.push_back("--gtest_output=xml:" + subject.report_path);
    if (reading == Reading::xml) {
      command.arguments.push_back("--gtest_output=xml:" + subject.report_path);
      // Its `main` may ignore the flag.
      if (run.dialect.ends_with(by_position)) command.environment.push_back("GTEST_OUTPUT=xml:" + subject.report_path);
    }
    if (run.shuffle_seed != 0 && run.cases.size() > 1) {
      command.arguments.insert(command.arguments.end(),
                               {"--gtest_shuffle", fmt::format("--gtest_random_seed={}", run.shuffle_seed)});
    }
    const bool has_events = reading == Reading::events && !is_one_case(run.dialect);
    if (!command.case_environment.empty() && may_read_shards_before_main(subject.image)) {
      command.why_no_fork = "only a shard selects this case, and GoogleTest may read that before main";
    }
    command.why_no_fork_at_case = run.cases.size() > 1            ? cases_share_process
                                  : settings.shuffles_by_variable ? "it turns on GoogleTest's shuffle"
                                  : !has_events                   ? "its events cannot be followed"
                                                                  : "";
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Run one = request.run;
    one.whole_program = false;
    Command command = command_to_select(subject, settings_of(subject.program, subject.environment), one);
    if (request.purpose != Describe::Purpose::run) command.arguments.emplace_back("--gtest_catch_exceptions=0");
    if (request.purpose == Describe::Purpose::stop_at_failure)
      command.arguments.emplace_back("--gtest_break_on_failure");
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    const Reading reading = reading_for(subject, settings_of(subject.program, subject.environment), run);
    if (is_one_case(run.dialect)) {
      return read_one_case(run, log, gtest_wording(), reading == Reading::events ? read_events(run, log) : nullptr);
    }
    if (reading == Reading::printed) {
      return or_redirected_report(read_printed(run, log), run, log, {gtest_wording()});
    }
    return reading == Reading::xml ? read_xml(run, log) : read_events(run, log);
  }

  [[nodiscard]] std::unique_ptr<Registry> make_registry(std::string_view /*dialect*/) const override {
    return gtest::make_registry();
  }

  // The outermost frame decides, since a test's body may call a function named SetUp.
  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    static constexpr std::array<std::pair<std::string_view, Stage>, 9> entries{{
        {"::TestBody()", Stage::test},
        {"::SetUp()", Stage::setup},
        {"::SetUpTestSuite()", Stage::setup},
        {"::SetUpTestCase()", Stage::setup},
        {"::CreateTest()", Stage::setup},
        {"::TearDown()", Stage::teardown},
        {"::TearDownTestSuite()", Stage::teardown},
        {"::TearDownTestCase()", Stage::teardown},
        {"testing::Test::DeleteSelf_()", Stage::teardown},
    }};
    bool inside_framework = false;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      inside_framework |= frame->function.starts_with("testing::");
      const std::string_view function = std::string_view(frame->function).substr(0, frame->function.find(" [clone "));
      for (const auto& [ending, stage] : entries) {
        if (inside_framework && function.ends_with(ending)) return stage;
      }
    }
    return Stage::unknown;
  }
};

}  // namespace
}  // namespace gtest

const Framework& gtest_adapter() { return adapter_instance<gtest::GoogleTest>(); }

}  // namespace cordon
