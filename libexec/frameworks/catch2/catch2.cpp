// The adapter for Catch2 2 and 3.
#include <re2/re2.h>

#include <algorithm>

#include "frameworks/catch2/dialect.hpp"
#include "frameworks/catch2/discovery.hpp"
#include "frameworks/catch2/readers.hpp"
#include "frameworks/catch2/registry.hpp"
#include "frameworks/numbers.hpp"
#include "frameworks/one_case.hpp"
#include "frameworks/redirected_report.hpp"

namespace cordon {
namespace catch2 {
namespace {

// Longer selections go in a file, far short of the kernel's limits.
constexpr std::size_t most_argument_bytes = 30'000;
constexpr std::size_t longest_console_name = 10'000;

// The console report gives a name raw, and is read by lines.
bool uses_console(const Run& run, Version version) {
  const CaseId& id = run.cases.front();
  const bool comes_with_twins = version == Version::two && id.matches > 1;
  return run.cases.size() == 1 && !comes_with_twins && id.name.size() <= longest_console_name &&
         id.selector.find('\n') == std::string::npos && id.name.find('\n') == std::string::npos;
}

// Specs that end with a comma are alternatives, as are the lines of a file.
void add_selection(const Subject& subject, const Run& run, Version version, Words& flags, std::string& input) {
  std::size_t size = 0;
  for (const CaseId& id : run.cases) {
    const std::string_view spec = spec_of(id);
    size += spec.size();
    if (size > most_argument_bytes && spec.starts_with('"') && spec.find('\n') == std::string_view::npos) {
      input.append(spec).append("\n");
    } else {
      flags.push_back(std::string(spec) + ",");
    }
  }
  if (input.empty()) {
    flags.back().pop_back();
  } else {
    flags.insert(flags.end(), {"--input-file", subject.input_path});
  }
  if (const CaseId& id = run.cases.front(); version == Version::three && run.cases.size() == 1 && id.matches > 1) {
    flags.insert(flags.end(), {"--shard-count", std::to_string(id.matches), "--shard-index", std::to_string(id.match)});
  }
}

Command command_to_run(const Subject& subject, const Run& run, const Dialect& dialect) {
  const Arguments arguments(subject.program.arguments, dialect.spec_words);
  Command command{.environment = without_bazel(), .streams_report = true, .file_copying = FileCopying::until_report};
  Words flags = without_colour(dialect.version);
  flags.insert(flags.end(), {"--out", subject.report_path, "--reporter"});
  if (uses_console(run, dialect.version)) {
    flags.insert(flags.end(), {"console", "--durations", "yes"});
  } else {
    flags.emplace_back("xml");
  }

  const bool several = run.cases.size() > 1;
  const bool shuffles = several && run.shuffle_seed != 0;
  const bool keeps_order = several && !shuffles && subject.program.keep_arguments;
  if (!keeps_order) flags.insert(flags.end(), {"--order", shuffles ? "rand" : "decl"});
  if (shuffles && !arguments.has(Role::seed))
    flags.insert(flags.end(), {"--rng-seed", std::to_string(run.shuffle_seed)});

  std::vector<Role> replaced;
  if (!keeps_order) replaced.push_back(Role::order);
  if (!run.whole_program) {
    replaced.push_back(Role::spec);
    add_selection(subject, run, dialect.version, flags, command.input);
  }
  command.arguments = arguments.rewritten(replaced, flags);
  command.why_no_fork_at_case = several || run.whole_program          ? cases_share_process
                                : !uses_console(run, dialect.version) ? "the case's name needs Catch2's XML report"
                                                                      : "";
  return command;
}

// The console, compact, XML and JSON reporters have totals. Those for TAP, TeamCity, Automake and SonarQube have none.
const ReportWording& catch2_wording() {
  static const std::string heading = R"(^-{20,}\n((?:.+\n)+?)-{20,}\n.*\n\.{20,}\n(?:[^-=\n].*\n|\n)*?)";
  static const ReportWording wording{
      .none_ran =
          R"(^No tests ran\.?$|<OverallResultsCases successes="0" failures="0" expectedFailures="0"(?: skips="0")?/>)",
      .some_failed = R"(^test cases: .* failed(?: \|.*)?\nassertions: .*\n|^Failed (?:all |both )?[^|\n]*test case.*|)"
                     R"(<OverallResultsCases successes="[^"]*" failures="[1-9].*|)"
                     R"("test-cases": \{\s*"passed": .*\s*"failed": [1-9].*)",
      .none_failed =
          R"(All tests passed \(.*\n|)"
          R"(^test cases:[^|a-z]+(?:\|[^|a-z\n]+(?:passed|skipped|failed as expected) *)+\nassertions: .*\n|)"
          R"(^Passed (?:all |both )?[^|\n]*test case.*|<OverallResultsCases .*|)"
          R"("test-cases": \{\s*"passed": )",
      .failure = heading + R"(.*: FAILED:(?:\n.+)*|^.*\d: (?:failed|fatal error): .*|^not ok .*|)"
                           R"(^##teamcity\[testFailed name='(.*?)' .*|^:test-result: FAIL (.*)|)"
                           R"re(<testCase name="([^"]*)"[^>]*>\s*<(?:failure|error) .*)re",
      .skip = heading + R"(.*: SKIPPED:(?:\n.+)*|^.*\d: skipped: .*|^ok .* # SKIP.*|^:test-result: SKIP (.*)|)"
                        R"(^##teamcity\[testIgnored name='(.*?)' .*)"};
  return wording;
}

// The stage, given the function that a fixture's invoker has called.
Stage stage_of_fixture_call(const std::string& function) {
  static const RE2 member(R"((\w+)(?:<.*>)?::(~?\w+)\(\)(?: \[clone .*)?$)");
  std::string type;
  std::string name;
  if (!RE2::PartialMatch(function, member, &type, &name)) return Stage::test;
  return name == type ? Stage::setup : name.starts_with('~') ? Stage::teardown : Stage::test;
}

class Catch2 final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    const auto is_catch2 = [](const std::string& library) { return library.starts_with("libCatch2"); };
    return image.links_symbol("_ZN5Catch7AutoReg") || std::ranges::any_of(image.libraries(), is_catch2) ||
           image.holds_text("A Catch2 test executable");
  }

  [[nodiscard]] bool surely_holds_cases(const ProgramImage& image) const override {
    return image.names_symbol("T_E_S_T_") || image.names_symbol("CATCH2_INTERNAL_TEST_");
  }

  [[nodiscard]] const ReportWording* wording() const override { return &catch2_wording(); }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    return discover(subject, try_program);
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    const auto dialect = Dialect::parse(run.dialect);
    if (!dialect) return {.arguments = subject.program.arguments, .file_copying = FileCopying::always};
    return command_to_run(subject, run, *dialect);
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    const Run& run = request.run;
    const auto dialect = Dialect::parse(run.dialect);
    if (!dialect) return {subject.program.arguments};
    Command command{.environment = without_bazel()};
    Words flags;
    if (request.purpose == Describe::Purpose::stop_at_failure) flags.emplace_back("--break");
    if (request.purpose == Describe::Purpose::stop_at_throw) command.breakpoints = {"__cxa_throw"};
    if (!run.whole_program) add_selection(subject, run, dialect->version, flags, command.input);
    const Arguments arguments(subject.program.arguments, dialect->spec_words);
    command.arguments = arguments.rewritten(run.whole_program ? std::vector<Role>() : std::vector{Role::spec}, flags);
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    const auto dialect = Dialect::parse(run.dialect);
    if (!dialect) return read_one_case(run, log, catch2_wording());
    return or_redirected_report(
        (uses_console(run, dialect->version) ? read_console : read_xml)(run, log, subject.preloaded), run, log,
        {catch2_wording(), dialect->version == Version::two ? "<Catch name=" : "<Catch2TestRun ",
         [&run, &log] { return read_xml(run, log, false); },
         [](const CaseId& id) {
           return SourcePlace{file_name_of(id), value_of(line_of(id))};
         }});
  }

  [[nodiscard]] std::unique_ptr<Registry> make_registry(std::string_view dialect) const override {
    return catch2::make_registry(Dialect::parse(dialect).value_or(Dialect()).version);
  }

  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    Stage stage = Stage::unknown;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      const std::string& function = frame->function;
      if (function.starts_with("Catch::RunContext::invokeActiveTestCase") ||
          function.starts_with("Catch::RunContext::runCurrentTest")) {
        stage = Stage::test;
      } else if (function.starts_with("Catch::TestInvokerAsMethod<") && frame + 1 != stack.frames.rend()) {
        return stage_of_fixture_call((frame + 1)->function);
      }
    }
    return stage;
  }

  [[nodiscard]] bool wants_preload(const Run& run) const override { return Dialect::parse(run.dialect).has_value(); }
  [[nodiscard]] bool handles_faults() const override { return true; }
};

}  // namespace
}  // namespace catch2

const Framework& catch2_adapter() { return adapter_instance<catch2::Catch2>(); }

}  // namespace cordon
