// The adapter for GoogleTest.
#include <fmt/core.h>

#include <array>

#include "frameworks/gtest/listing.hpp"
#include "frameworks/gtest/readers.hpp"
#include "frameworks/plain.hpp"
#include "preload/journal.hpp"

namespace cordon {
namespace gtest {
namespace {

constexpr std::string_view help_text = "This program contains tests written using";

// The kernel refuses an argument of 128 KiB.
constexpr std::size_t longest_filter_argument = 100'000;

// Not a flag: a death test starts the program again with the same flags, but without the preload.
std::string stream_variable() { return fmt::format("GTEST_STREAM_RESULT_TO={}:1", journal::stream_host); }

// A program's own mock of a call would take the events before the preload does.
bool can_stream(const Subject& subject, const Settings& settings) {
  if (!subject.preloaded || settings.has_own_stream) return false;
  if (subject.image.address_of("__wrap_write")) return false;
  return subject.image.is_sanitized() || !subject.image.links_symbol("write") || !subject.image.address_of("write");
}

// The listing may have had the preload, and this process not. Then there are no events.
std::string_view dialect_for(const Subject& subject, const Run& run) {
  if (subject.preloaded || run.dialect == plain_dialect) return run.dialect;
  return run.dialect == one_case_dialect ? plain_dialect : xml_dialect;
}

void select_cases(const Subject& subject, const Run& run, Command& command) {
  std::string filter = "--gtest_filter=";
  // The last colon tells this filter from one that the program's own main sets.
  for (const CaseId& id : run.cases) filter.append(pattern_for(id.name)).append(":");
  if (filter.size() > longest_filter_argument) {
    command.input = std::move(filter);
    filter = "--gtest_flagfile=" + subject.input_path;
  }
  command.arguments.push_back(std::move(filter));
  if (const CaseId& id = run.cases.front(); id.matches > 1) {
    command.case_environment = {fmt::format("GTEST_TOTAL_SHARDS={}", id.matches),
                                fmt::format("GTEST_SHARD_INDEX={}", id.match)};
  }
}

class GoogleTest final : public Framework {
 public:
  [[nodiscard]] std::string_view name() const override { return "gtest"; }

  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("MakeAndRegisterTestInfo") || image.links_symbol("7testing14InitGoogleTest") ||
           image.holds_text(help_text);
  }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const Settings settings = settings_of(subject.program, subject.environment);
    if (!settings.refusal.empty()) return {Recognised::Result::refused, "", settings.refusal};
    const bool tries_stream = can_stream(subject, settings);
    // Its own report would have to give way to cordon's.
    if (settings.only_lists || (settings.has_own_report && !tries_stream))
      return {Recognised::Result::one_case, std::string(plain_dialect)};
    Command command{settings.other_arguments, settings.environment};
    command.arguments.insert(command.arguments.end(),
                             {"--gtest_list_tests", "--gtest_output=json:" + subject.report_path});
    if (settings.filter) command.arguments.emplace_back("--gtest_filter=*");
    if (tries_stream) command.startup_environment = {stream_variable()};
    Trial trial = try_program(command);
    if (tries_stream && trial.streamed.empty() && trial.err.find("stream_result_to") != std::string::npos) {
      command.startup_environment.clear();
      trial = try_program(command);
    }

    auto cases = parse_listing(trial.report, settings);
    if (cases) {
      return {Recognised::Result::listed, std::string(trial.streamed.empty() ? xml_dialect : events_dialect), "",
              std::move(*cases)};
    }
    if (trial.out.find(help_text) != std::string::npos) {
      return {Recognised::Result::refused, "", "GoogleTest printed its help and would run nothing: check its flags"};
    }
    Listing listing = without_listing(trial, "GoogleTest");
    if (trial.streamed.empty()) listing.dialect = plain_dialect;
    return listing;
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    const Settings settings = settings_of(subject.program, subject.environment);
    Command command{settings.other_arguments, settings.environment};
    const std::string_view dialect = dialect_for(subject, run);
    if (dialect == xml_dialect) command.arguments.push_back("--gtest_output=xml:" + subject.report_path);
    if (dialect == events_dialect || dialect == one_case_dialect) command.startup_environment = {stream_variable()};
    if (run.shuffle_seed != 0 && run.cases.size() > 1) {
      command.arguments.insert(command.arguments.end(),
                               {"--gtest_shuffle", fmt::format("--gtest_random_seed={}", run.shuffle_seed)});
    }
    command.why_no_fork_at_case = run.cases.size() > 1        ? "its cases share a process"
                                  : dialect != events_dialect ? "its events cannot be followed"
                                                              : "";
    if (!run.whole_program) {
      select_cases(subject, run, command);
    } else if (settings.filter) {
      command.arguments.push_back("--gtest_filter=" + *settings.filter);
    }
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    const Run& run = request.run;
    Run unreported = run;
    unreported.dialect = plain_dialect;
    unreported.whole_program = run.dialect == plain_dialect || run.dialect == one_case_dialect;
    Command command = select(subject, unreported);
    if (request.purpose != Describe::Purpose::run) command.arguments.emplace_back("--gtest_catch_exceptions=0");
    if (request.purpose == Describe::Purpose::stop_at_failure)
      command.arguments.emplace_back("--gtest_break_on_failure");
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    const std::string_view dialect = dialect_for(subject, run);
    if (dialect == plain_dialect) return read_plain_program(log);
    return dialect == xml_dialect ? read_xml(run, log) : read_events(run, log);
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

const Framework& gtest_framework() {
  static const gtest::GoogleTest framework;
  return framework;
}

}  // namespace cordon
