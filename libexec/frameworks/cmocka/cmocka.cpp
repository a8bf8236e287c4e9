// The adapter for cmocka. Its hooks are in libexec/preload/frameworks/cmocka.cpp.
#include <re2/re2.h>

#include "frameworks/console/reader.hpp"
#include "frameworks/hooked.hpp"

namespace cordon {
namespace {

class CmockaAdapter final : public HookedFramework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("_cmocka_run_group_tests") || image.holds_text("CMOCKA_MESSAGE_OUTPUT");
  }
  [[nodiscard]] bool can_print_tap() const override { return true; }
  [[nodiscard]] bool handles_faults() const override { return true; }

  // mock_assert prints its text directly, as fail_msg does before 1.1.6.
  [[nodiscard]] std::string message_in(std::string_view printed) const override {
    static const RE2 remark(R"((?s:.*)(?:ERROR|ASSERT): (.*))", RE2::Latin1);
    std::string text = "Failure!";
    RE2::PartialMatch({printed.data(), printed.size()}, remark, &text);
    return text;
  }

  [[nodiscard]] std::string_view next_case_banner(std::string_view output) const override {
    const std::string_view last = output.substr(std::min(output.rfind("[ RUN      ] "), output.size()));
    return last.find('\n') + 1 == last.size() ? last : "";
  }

 private:
  [[nodiscard]] Command command_for(const Program& program, bool is_hooked) const override {
    Command command{.arguments = program.arguments, .merges_streams = !is_hooked};
    if (!program.keep_arguments) {
      command.environment = {"CMOCKA_MESSAGE_OUTPUT", "CMOCKA_TEST_FILTER", "CMOCKA_SKIP_FILTER"};
    }
    return command;
  }

  [[nodiscard]] std::vector<std::string> breakpoints(Describe::Purpose purpose) const override {
    if (purpose != Describe::Purpose::stop_at_failure) return {};
    return {"_fail"};
  }

  [[nodiscard]] bool prints_its_cases() const override { return true; }
  [[nodiscard]] std::unique_ptr<ReportReader> read_unhooked(const Subject& /*subject*/, const Run& run,
                                                            CaseLog& log) const override {
    using enum console::Rule::Meaning;
    const console::Grammar grammar{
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
    return console::read_lines(grammar, run, log);
  }
};

}  // namespace

const Framework& cmocka_adapter() { return adapter_instance<CmockaAdapter>(); }

}  // namespace cordon
