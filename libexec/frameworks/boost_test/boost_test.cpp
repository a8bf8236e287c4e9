// The adapter for Boost.Test.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "frameworks/boost_test/arguments.hpp"
#include "frameworks/boost_test/reader.hpp"
#include "frameworks/boost_test/selection.hpp"
#include "frameworks/boost_test/stack.hpp"
#include "frameworks/plain.hpp"

namespace cordon {
namespace boost_test {
namespace {

constexpr int usage_error_status = 200;

// cordon's flags go first, because Boost reads none after `--`.
Command command_with(std::vector<std::string> flags, const Arguments& arguments) {
  flags.emplace_back("--catch_system_errors=no");
  flags.insert(flags.end(), arguments.others.begin(), arguments.others.end());
  return {std::move(flags), arguments.environment};
}

// Opened twice, one file would have the final report written over the log. So it goes to the spare one.
std::string separate_results_path(const Subject& subject) { return subject.preloaded ? "" : subject.input_path; }

Listing untouched() { return {Recognised::Result::one_case, std::string(one_case_dialect)}; }

Listing refusal(const Program& program, std::string reason) {
  return program.keep_arguments ? untouched() : Listing{Recognised::Result::refused, "", std::move(reason)};
}

class BoostTest final : public Framework {
 public:
  [[nodiscard]] std::string_view name() const override { return "boost"; }

  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("_ZN5boost9unit_test") || image.holds_text("BOOST_TEST_LIST_CONTENT");
  }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    if (!arguments.conflict.empty()) return refusal(subject.program, arguments.conflict);
    if (subject.program.keep_output) return untouched();
    const Trial trial =
        try_program(command_with({"--list_content=DOT", "--report_sink=" + subject.report_path}, arguments));

    if (const auto tree = parse_tree(trial.report)) {
      Listing listing{.cases = list_cases(*tree, arguments.filters)};
      // Boost counts it as a failure when nothing runs, and so would the runner that the arguments were written for.
      const bool runs_nothing = std::all_of(listing.cases.begin(), listing.cases.end(), [](const ListedCase& one) {
        return one.availability == Availability::filtered || one.availability == Availability::disabled;
      });
      return runs_nothing && subject.program.keep_arguments ? untouched() : listing;
    }
    if (trial.report.starts_with("Test setup error: ")) {
      // Once more, so that the reason is in the output.
      try_program(command_with({"--list_content=DOT"}, arguments));
      return {Recognised::Result::broken};
    }
    const bool rejects_flags = trial.exit_status == usage_error_status && !arguments.others.empty() &&
                               (trial.err.find(" parameter") != std::string::npos);
    if (rejects_flags) return refusal(subject.program, "Boost.Test says: " + trial.err.substr(0, trial.err.find('\n')));
    return without_listing(trial, "Boost.Test");
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (run.dialect == one_case_dialect) return {subject.program.arguments, untouched_environment(subject.program)};
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    const bool logs_successes = arguments.log_level == "all" || arguments.log_level == "success";
    const std::string results_path = separate_results_path(subject);
    std::vector<std::string> flags{
        fmt::format("--logger=HRF,{},{}", logs_successes ? "all" : "test_suite", subject.report_path),
        "--report_format=XML", "--report_level=detailed",
        "--report_sink=" + (results_path.empty() ? subject.report_path : results_path)};
    for (const std::string& filter : run.whole_program ? arguments.filters : filters_for(run.cases)) {
      flags.push_back("--run_test=" + filter);
    }
    // To Boost, seed 1 means the time of day.
    const std::uint32_t seed = run.shuffle_seed == 1 ? std::numeric_limits<int>::max() : run.shuffle_seed;
    if (seed != 0) flags.push_back(fmt::format("--random={}", seed));
    Command command = command_with(std::move(flags), arguments);
    command.streams_report = true;
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    const Run& run = request.run;
    if (run.dialect == one_case_dialect) return select(subject, run);
    const Arguments arguments = sort_arguments(subject.program, subject.environment);
    std::vector<std::string> flags;
    for (const std::string& filter : run.whole_program ? arguments.filters : filters_for(run.cases)) {
      flags.push_back("--run_test=" + filter);
    }
    Command command = command_with(std::move(flags), arguments);
    if (request.purpose == Describe::Purpose::stop_at_throw) command.breakpoints = {"__cxa_throw"};
    // At the default log level, only a failure is logged.
    if (request.purpose == Describe::Purpose::stop_at_failure) {
      command.breakpoints = {"boost::unit_test::output::compiler_log_formatter::log_entry_start"};
    }
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    if (run.dialect == one_case_dialect) return read_untouched_program(log);
    return read_log(run, log,
                    {sort_arguments(subject.program, subject.environment).log_level, separate_results_path(subject)});
  }

  [[nodiscard]] Stage stage_of(const Stack& stack) const override { return stage_on(stack); }
  [[nodiscard]] bool wants_preload(const Run& run) const override { return run.dialect != one_case_dialect; }
};

}  // namespace
}  // namespace boost_test

const Framework& boost_test_framework() {
  static const boost_test::BoostTest framework;
  return framework;
}

}  // namespace cordon
