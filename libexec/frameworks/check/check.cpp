// The adapter for Check. Its hooks are in libexec/preload/frameworks/check.cpp.
#include "frameworks/hooked.hpp"
#include "frameworks/one_case.hpp"

namespace cordon {
namespace {

class CheckAdapter final : public HookedFramework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("srunner_run") || image.holds_text("CK_RUN_SUITE");
  }
  [[nodiscard]] bool can_print_tap() const override { return true; }

  // A debugger stays with the parent, so Check must not fork.
  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Command command = HookedFramework::describe(subject, request);
    if (request.purpose != Describe::Purpose::run) command.environment.emplace_back("CK_FORK=no");
    return command;
  }

  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    for (const Frame& frame : stack.frames) {
      const std::string& name = frame.function;
      if (name.starts_with("srunner_run_setup")) return Stage::setup;
      if (name.starts_with("srunner_run_teardown")) return Stage::teardown;
      if (name.starts_with("tcase_run_tfun_nofork") || (name.starts_with("srunner_run") && stack.in_other_process))
        return Stage::test;
    }
    return Stage::unknown;
  }

 private:
  [[nodiscard]] std::vector<std::string> breakpoints(Describe::Purpose purpose) const override {
    if (purpose != Describe::Purpose::stop_at_failure) return {};
    return {"_ck_assert_failed"};
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read_unhooked(const Subject& /*subject*/, const Run& run,
                                                            CaseLog& log) const override {
    static const ReportWording wording{.begun = R"(^Running suite\(s\):)",
                                       .some_failed = R"(\d+%: Checks: \d+, Failures: (?:[1-9]|0, Errors: [1-9]).*)",
                                       .none_failed = R"(\d+%: Checks: \d+, Failures: 0, Errors: 0)",
                                       .failure = R"(^.*:\d+:[FE]:[^:\n]*:([^:\n]*):\d+: .*)"};
    return read_one_case(run, log, wording);
  }
};

}  // namespace

const Framework& check_adapter() { return adapter_instance<CheckAdapter>(); }

}  // namespace cordon
