// The adapter for Boost.Test.
#include <fmt/format.h>

#include <limits>

#include "frameworks/boost_test/arguments.hpp"
#include "frameworks/boost_test/reader.hpp"
#include "frameworks/boost_test/registry.hpp"
#include "frameworks/boost_test/selection.hpp"
#include "frameworks/boost_test/stack.hpp"
#include "frameworks/one_case.hpp"
#include "frameworks/redirected_report.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace boost_test {
namespace {

constexpr int usage_error_status = 200;

// For a `main` that ignores its arguments, adds flags of its own, or redirects the final report.
constexpr std::string_view variables_dialect = "variables";

// cordon's flags go first, because Boost reads none after `--`.
Command command_with(std::vector<std::string> flags, const Arguments& arguments, std::string_view dialect) {
  flags.emplace_back("--catch_system_errors=no");
  Command command{.environment = arguments.environment};
  if (dialect == variables_dialect) {
    command.case_environment = as_variables(flags);
    command.file_copying = FileCopying::always;
    // This stays a flag: Boost lets it be repeated, and the same flag from `main` would override the variable.
    std::erase_if(flags, [](const std::string& flag) { return !flag.starts_with("--run_test="); });
  }
  flags.insert(flags.end(), arguments.others.begin(), arguments.others.end());
  command.arguments = std::move(flags);
  return command;
}

void add_selection(const Run& run, const Arguments& arguments, std::vector<std::string>& flags) {
  for (const std::string& filter : filters_for(run, arguments.filters)) flags.push_back("--run_test=" + filter);
}

std::string_view obstacle_to_fork(const Run& run) {
  if (run.cases.size() > 1 || run.whole_program) return cases_share_process;
  if (run.dialect == variables_dialect) return "its main has a say in its flags";
  return run.cases.front().name.size() > server_filter_size ? "the case's name is very long" : "";
}

// Passes the same flags as a run, to find out now whether `main` repeats one, which Boost refuses.
Trial try_listing(const Subject& subject, const Arguments& arguments, std::string_view dialect,
                  const TryProgram& try_program) {
  Command command = command_with(
      {"--list_content=DOT", "--report_format=XML", "--report_level=detailed", "--report_sink=" + subject.report_path},
      arguments, dialect);
  command.case_environment.emplace_back("BOOST_TEST_LIST_CONTENT=DOT");
  command.file_copying = FileCopying::always;
  return try_program(command);
}

const ReportWording& boost_wording() {
  static const ReportWording wording{
      .none_ran = "^Test setup error: (?:no test cases matching filter|test tree is empty).*",
      .some_failed = R"(\*\*\* (?:.* (?:is|are|were) detected|The test module .* (?:was aborted|has timed out)).*|)"
                     R"(^Test module ".*" (?:has failed|was aborted|has timed out).*|)"
                     R"re(<TestResult><TestSuite name="[^"]*" result="(?:failed|aborted|timed-out)")re",
      .none_failed = R"(\*\*\* No errors detected|^Test module ".*" has passed.*|<TestResult><TestSuite name=)",
      .failure = R"re(^.*error: in "(.*?)": .*|^ +Test case "(.*)" (?:has failed|was aborted|has timed out).*)re",
      .skip = R"re(^ +Test case "(.*)" was skipped.*)re"};
  return wording;
}

// If both used one file, the final report would overwrite the log. So the report goes to the input file.
std::string separate_results_path(const Subject& subject) { return subject.preloaded ? "" : subject.input_path; }

class BoostTest final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("_ZN5boost9unit_test") || image.holds_text("BOOST_TEST_LIST_CONTENT");
  }

  [[nodiscard]] const ReportWording* wording() const override { return &boost_wording(); }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    if (!arguments.conflict.empty()) return for_conflict(subject.program, "Boost.Test", arguments.conflict);
    if (subject.program.keep_output) return as_written(std::string(patterns_read_output));
    std::string dialect;
    Trial trial = try_listing(subject, arguments, dialect, try_program);
    if (holds(trial.err, "Duplicate argument value")) {
      dialect = variables_dialect;
      trial = try_listing(subject, arguments, dialect, try_program);
    }
    std::optional<Tree> tree = parse_tree(trial.report);
    if (!tree && (tree = parse_tree(trial.everything()))) dialect = variables_dialect;

    if (tree) {
      // Boost itself has no such text.
      const bool main_adds_filters = subject.image.holds_text("--run_test=");
      Listing listing{.dialect = dialect, .cases = list_cases(*tree, arguments.filters, main_adds_filters)};
      // Boost counts it as a failure when nothing runs, and so would the runner that the arguments were written for.
      if (!runs_nothing(listing.cases) || !subject.program.keep_arguments) return listing;
      return {Recognised::Result::one_case, std::string(no_case_dialect)};
    }
    if (trial.report.starts_with("Test setup error: ")) {
      // Runs it once more, so that its reason appears in the output.
      try_program(command_with({"--list_content=DOT"}, arguments, dialect));
      return {Recognised::Result::broken};
    }
    const bool rejects_flags =
        trial.exit_status == usage_error_status && !arguments.others.empty() && holds(trial.err, " parameter");
    const std::string complaint = trial.err.substr(0, trial.err.find('\n'));
    if (rejects_flags) return for_conflict(subject.program, "Boost.Test", "Boost.Test says: " + complaint);
    return without_listing(subject, trial, "Boost.Test", !arguments.others.empty());
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (is_one_case(run.dialect)) {
      return {.arguments = subject.program.arguments,
              .environment = untouched_environment(subject.program),
              .file_copying = FileCopying::always};
    }
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    const bool logs_successes = arguments.log_level == "all" || arguments.log_level == "success";
    const std::string results_path = separate_results_path(subject);
    std::vector<std::string> flags{
        fmt::format("--logger=HRF,{},{}", logs_successes ? "all" : "test_suite", subject.report_path),
        "--report_format=XML", "--report_level=detailed",
        "--report_sink=" + (results_path.empty() ? subject.report_path : results_path)};
    add_selection(run, arguments, flags);
    if (obstacle_to_fork(run).empty() && run.fastest.route == Route::fork_at_case)
      flags.back() = "--run_test=" + server_filter(run.cases.front());
    // To Boost, seed 1 means the time of day.
    const std::uint32_t seed = run.shuffle_seed == 1 ? std::numeric_limits<int>::max() : run.shuffle_seed;
    if (seed != 0) flags.push_back(fmt::format("--random={}", seed));
    Command command = command_with(std::move(flags), arguments, run.dialect);
    command.streams_report = true;
    command.why_no_fork_at_case = obstacle_to_fork(run);
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    const Run& run = request.run;
    if (is_one_case(run.dialect)) return select(subject, run);
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    std::vector<std::string> flags;
    add_selection(run, arguments, flags);
    Command command = command_with(std::move(flags), arguments, run.dialect);
    if (request.purpose == Describe::Purpose::stop_at_throw) command.breakpoints = {"__cxa_throw"};
    // At the default log level, only a failure is logged.
    if (request.purpose == Describe::Purpose::stop_at_failure) {
      command.breakpoints = {"boost::unit_test::output::compiler_log_formatter::log_entry_start"};
    }
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    if (is_one_case(run.dialect)) return read_one_case(run, log, boost_wording());
    const auto has_fixed_name = [&image = subject.image](const CaseId& id) {
      return image.holds_text(id.name.substr(id.name.rfind('/') + 1) + '\0');
    };
    const ReaderOptions options{sort_arguments(subject.program, subject.environment).log_level,
                                separate_results_path(subject), has_fixed_name};
    const auto reread = [&run, &log, options] {
      return read_log(run, log, {options.log_level, "", options.has_fixed_name});
    };
    return or_redirected_report(read_log(run, log, options), run, log,
                                {boost_wording(), "Entering test module \"", reread});
  }

  [[nodiscard]] std::unique_ptr<Registry> make_registry(std::string_view /*dialect*/) const override {
    return boost_test::make_registry();
  }

  [[nodiscard]] Stage stage_of(const Stack& stack) const override { return stage_on(stack); }
  [[nodiscard]] bool wants_preload(const Run& run) const override { return !is_one_case(run.dialect); }
};

}  // namespace
}  // namespace boost_test

const Framework& boost_adapter() { return adapter_instance<boost_test::BoostTest>(); }

}  // namespace cordon
