// The adapter for GLib's test framework.
#include <fmt/format.h>

#include "frameworks/glib/reader.hpp"
#include "frameworks/glib/selection.hpp"
#include "frameworks/one_case.hpp"
#include "frameworks/plain.hpp"
#include "frameworks/tap/reader.hpp"
#include "preload/hook_messages.hpp"
#include "preload/journal.hpp"

namespace cordon {
namespace glib {
namespace {

class Glib final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.imports("g_test_run") || image.imports("g_test_run_suite") || image.holds_text("--GTestSkipCount=");
  }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    return list_cases(subject, try_program);
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (!wants_preload(run)) return {subject.program.arguments};
    Command command{arguments_to_run(run)};
    if (subject.preloaded) {
      command.arguments.push_back(fmt::format("--GTestLogFD={}", journal::tap_descriptor));
      command.input.assign(sizeof(hooks::Mode), '\0');
      command.streams_report = command.is_hooked = true;
    }
    command.merges_streams = !subject.preloaded && !subject.program.keep_output && run.cases.size() > 1;
    // The log turns TAP off, and --tap turns it on again. With -k, g_test_fail does not end the process.
    command.arguments.insert(command.arguments.end(), {"--tap", "-k"});
    return command;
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

  [[nodiscard]] bool wants_preload(const Run& run) const override { return run.dialect.empty(); }
};

}  // namespace
}  // namespace glib

const Framework& glib_adapter() { return adapter_instance<glib::Glib>(); }

}  // namespace cordon
