// The adapter for GLib's test framework.
#include "frameworks/glib/reader.hpp"
#include "frameworks/glib/selection.hpp"
#include "frameworks/one_case.hpp"
#include "frameworks/plain.hpp"
#include "frameworks/tap/reader.hpp"

namespace cordon {
namespace glib {
namespace {

class Glib final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.imports("g_test_run") || image.imports("g_test_run_suite") || image.holds_text("--GTestSkipCount=");
  }
  [[nodiscard]] bool can_print_tap() const override { return true; }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    return list_cases(subject, try_program);
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    return wants_preload(run) ? command_to_run(subject, run) : Command{subject.program.arguments};
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Command command{wants_preload(request.run) ? arguments_to_run(request.run) : subject.program.arguments};
    if (request.purpose == Describe::Purpose::stop_at_failure)
      command.breakpoints = {"g_assertion_message", "g_test_fail", "g_test_fail_printf"};
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    if (run.dialect == tap_dialect) return tap::read_points(run, log);
    return is_one_case(run.dialect) ? read_plain_program(log) : read_cases(subject, run, log);
  }

  [[nodiscard]] bool wants_preload(const Run& run) const override {
    return run.dialect.empty() || run.dialect.starts_with(seed_flag);
  }
};

}  // namespace
}  // namespace glib

const Framework& glib_adapter() { return adapter_instance<glib::Glib>(); }

}  // namespace cordon
