// The console harness: with the user's own patterns, and with those of cmocka and Unity.
#include "frameworks/console/reader.hpp"
#include "frameworks/self_listing.hpp"

namespace cordon {
namespace console {
namespace {

using enum Rule::Meaning;

class Harness : public SelfListingFramework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& /*image*/) const override {
    return false;
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {.arguments = subject.program.arguments, .merges_streams = true};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    return read_lines(grammar(subject.program), run, log);
  }

 private:
  [[nodiscard]] virtual Grammar grammar(const Program& program) const = 0;
};

class OwnPatterns final : public Harness {
 public:
  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const ConsolePatterns& patterns = subject.program.console;
    if (!patterns.start.empty() || !patterns.pass.empty()) return Harness::list(subject, try_program);
    return {Recognised::Result::refused, "", "the console harness needs a start or a pass pattern, in cordon.toml"};
  }

 private:
  [[nodiscard]] Grammar grammar(const Program& program) const override {
    const ConsolePatterns& own = program.console;
    Grammar grammar{{{done, own.done}, {start, own.start}, {fail, own.fail}, {skip, own.skip}, {pass, own.pass}}};
    std::erase_if(grammar.rules, [](const Rule& rule) { return rule.pattern.empty(); });
    return grammar;
  }
};

class Cmocka final : public Harness {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("_cmocka_run_group_tests") || image.holds_text("CMOCKA_MESSAGE_OUTPUT");
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    Command command = Harness::select(subject, run);
    if (!subject.program.keep_arguments) {
      command.environment = {"CMOCKA_MESSAGE_OUTPUT", "CMOCKA_TEST_FILTER", "CMOCKA_SKIP_FILTER"};
    }
    return command;
  }

 private:
  [[nodiscard]] Grammar grammar(const Program& /*program*/) const override {
    return {
        .rules = {{begin, R"(\[==========\] .*Running \d+ test\(s\))"},
                  {done, R"(\[==========\] .*\d+ test\(s\) run\.)"},
                  // What a group with failures ends with, where the program chooses TAP or XML itself.
                  {done_with_failures, R"(^# not ok - |^ *<testsuite .* (?:failures|errors)="[1-9])"},
                  {nothing, R"(^\[  (?:FAILED |SKIPPED) \] .*\d+ test\(s\), listed below)"},
                  {shared_setup_failed, R"(\[  FAILED  \] GROUP SETUP$)"},
                  {shared_teardown_failed, R"(\[  FAILED  \] GROUP TEARDOWN$)"},
                  {start, R"(\[ RUN      \] (.+))"},
                  {pass, R"(\[       OK \] (.+))"},
                  {skip, R"(\[  SKIPPED \] (.+))"},
                  {fail, R"(\[  FAILED  \] (.+))"},
                  {caught_fault, R"((Test failed with exception: .*))"},
                  {in_setup, R"((?:^Could not run test: )?(.*Test setup failed))"},
                  {in_teardown, R"((?:^Could not run test: )?(.*Test teardown failed))"},
                  {detail, R"(\[   LINE   \] --- (.*)|\[  ERROR   \] --- (.*)|^Could not run test: (.*)|^ERROR: (.*))"},
                  {fail_running, R"(\[  ERROR   \] )"}},
        .may_be_silent = true};
  }
};

class Unity final : public Harness {
 private:
  // The second form of each is the fixture extension's, which names passing cases only with -v.
  [[nodiscard]] Grammar grammar(const Program& /*program*/) const override {
    return {.rules = {{done_with_failures, R"(^\d+ Tests [1-9]\d* Failures \d+ Ignored)"},
                      {done, R"(^(\d+) Tests 0 Failures \d+ Ignored)"},
                      {fail, R"(:\d+:([^:]+):FAIL\b)"},
                      {skip, R"(:\d+:([^:]+):IGNORE\b|^IGNORE_(TEST\(\w+, \w+\)))"},
                      {pass, R"(:\d+:([^:]+):PASS\b|^(TEST\(\w+, \w+\)).* PASS\b)"}},
            .done_counts_cases = true};
  }
};

}  // namespace
}  // namespace console

const Framework& console_adapter() { return adapter_instance<console::OwnPatterns>(); }
const Framework& cmocka_adapter() { return adapter_instance<console::Cmocka>(); }
const Framework& unity_adapter() { return adapter_instance<console::Unity>(); }

}  // namespace cordon
