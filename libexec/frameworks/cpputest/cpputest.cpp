// The adapter for CppUTest. It prefers hooks to the framework's flags, which a `main` may ignore, and which cannot
// select every set of cases.
#include "frameworks/cpputest/flags.hpp"
#include "frameworks/cpputest/reader.hpp"
#include "frameworks/hooked.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace cpputest {
namespace {

constexpr std::string_view listed_by_flags = "flags";

class Adapter final : public HookedFramework {
 public:
  // The texts are the name of its class for a case, kept for typeid, and that class's default group.
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("_ZN10UtestShell") || image.links_symbol("_ZN21CommandLineTestRunner") ||
           image.holds_text("10UtestShell") || image.holds_text("UndefinedTestGroup");
  }

  [[nodiscard]] const ReportWording* wording() const override { return &output_wording(); }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    Listing hooked = HookedFramework::list(subject, try_program);
    if (hooked.result != Recognised::Result::one_case || subject.program.keep_output) return hooked;
    auto cases = list_by_flags(subject.program, try_program);
    if (!cases) return hooked;
    return {.dialect = std::string(listed_by_flags),
            .notice = "its cases are read from its output, since " + hooked.why_exit_status_only,
            .cases = std::move(*cases)};
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (run.dialect != listed_by_flags) return HookedFramework::select(subject, run);
    Command command{flags_to_run(subject.program, run)};
    command.arguments.emplace_back("-v");
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Command command = HookedFramework::describe(subject, request);
    if (request.run.dialect == listed_by_flags) command.arguments = flags_to_run(subject.program, request.run);
    return command;
  }

  // The outermost frame decides, since a case may call its fixture's functions itself.
  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    Stage stage = Stage::unknown;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      const auto has = [&](std::string_view part) { return holds(frame->function, part); };
      if (has("Utest::run")) stage = Stage::test;
      if (has("::testBody")) return Stage::test;
      if (stage == Stage::test && has("::setup")) return Stage::setup;
      if (stage == Stage::test && has("::teardown")) return Stage::teardown;
    }
    return stage;
  }

 private:
  [[nodiscard]] std::vector<std::string> breakpoints(Describe::Purpose purpose) const override {
    if (purpose == Describe::Purpose::stop_at_throw) return {"__cxa_throw"};
    if (purpose == Describe::Purpose::stop_at_failure) return {"TestResult::addFailure"};
    return {};
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read_unhooked(const Subject& subject, const Run& run,
                                                            CaseLog& log) const override {
    if (run.dialect == listed_by_flags) return read_verbose_output(run, log);
    return HookedFramework::read_unhooked(subject, run, log);
  }
};

}  // namespace
}  // namespace cpputest

const Framework& cpputest_adapter() { return adapter_instance<cpputest::Adapter>(); }

}  // namespace cordon
