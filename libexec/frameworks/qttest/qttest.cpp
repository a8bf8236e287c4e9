// The adapter for QtTest, of Qt 5 and 6.
#include "frameworks/one_case.hpp"
#include "frameworks/qttest/commands.hpp"
#include "frameworks/qttest/listing.hpp"
#include "frameworks/qttest/reader.hpp"

namespace cordon {
namespace qttest {
namespace {

class QtTest final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("5QTest5qExec") || image.names_symbol("5QTest5qExec");
  }
  [[nodiscard]] bool can_print_tap() const override { return true; }

  [[nodiscard]] const ReportWording* wording() const override {
    static const ReportWording wording{.begun = R"(^\*+ Start testing of )",
                                       .some_failed = R"(^Totals: \d+ passed, [1-9]\d* failed.*)",
                                       .none_failed = R"(^Totals: \d+ passed.*)",
                                       .failure = R"(^(?:FAIL! |XPASS ) : ([^(\n]*).*(?:\n .*)*)"};
    return &wording;
  }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    std::string conflict = conflict_in(subject.program.arguments);
    if (!conflict.empty()) return for_conflict(subject.program, "QtTest", std::move(conflict));
    return list_cases(subject, try_program);
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (!is_one_case(run.dialect)) return command_to_run(subject, run);
    return {.arguments = subject.program.arguments,
            .environment = {"QTEST_DISABLE_STACK_DUMP=1"},
            .file_copying = FileCopying::always};
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Command command = is_one_case(request.run.dialect) ? Command{subject.program.arguments}
                                                       : command_for_person(subject, request.run);
    if (request.purpose == Describe::Purpose::stop_at_throw) command.breakpoints = {"__cxa_throw"};
    if (request.purpose == Describe::Purpose::stop_at_failure) command.breakpoints = {"QTestLog::addFail"};
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& run,
                                                   CaseLog& log) const override {
    return is_one_case(run.dialect) ? read_one_case(run, log, *wording()) : read_report(run, log);
  }

  [[nodiscard]] bool wants_preload(const Run& run) const override { return !is_one_case(run.dialect); }
  [[nodiscard]] bool needs_preload(const Run& run) const override { return Dialect::parse(run.dialect).is_hooked; }
};

}  // namespace
}  // namespace qttest

const Framework& qttest_adapter() { return adapter_instance<qttest::QtTest>(); }

}  // namespace cordon
