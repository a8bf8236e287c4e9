// The adapter for CppUnit, which has no command line of its own.
#include "preload/frameworks/cppunit.hpp"

#include "frameworks/hooked.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

// The selector of each case whose `main` returns what CppUnit's runner does, which is true when all has passed.
constexpr std::string_view inverted_status = "inverted";

bool exits_cleanly_with(const char* variable, Command listing, const TryProgram& try_program) {
  listing.environment.push_back(std::string(variable) + "=1");
  const Trial trial = try_program(listing);
  return trial.exited && trial.exit_status == 0;
}

class CppUnitAdapter final : public HookedFramework {
 public:
  // The names of its classes survive stripping, for the sake of typeid.
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("7CppUnit8TestCase") || image.links_symbol("7CppUnit10TestResult") ||
           image.links_symbol("7CppUnit14TextTestRunner") || image.holds_text("N7CppUnit10TestResultE");
  }

  [[nodiscard]] const ReportWording* wording() const override {
    static const ReportWording wording{// Both progress listeners end their line once the run, or the case, is over.
                                       .begun = R"(^[.FE]*\.\z|^\S+::\S+\z)",
                                       .some_failed = R"(^Run: +\d+ +Failure.*|<FailuresTotal>[1-9].*)",
                                       .none_failed = R"(^OK \(\d+(?: tests)?\)|<FailuresTotal>0<.*)",
                                       .failure = R"(^(?:\d+\) test: (\S+).*|.*\nTest name: (.*))(?:\n.+)*)"};
    return &wording;
  }

  // A `main` that fails when no case runs can still be split, if its reason is one of the two usual ones.
  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    bool is_inverted = false;
    Listing listing = HookedFramework::list(subject, [&](const Command& command) {
      Trial trial = try_program(command);
      if (!trial.exited || trial.exit_status == 0 || trial.streamed.empty()) return trial;
      const bool wants_some_case = exits_cleanly_with(hooks::pretend_pass_variable, command, try_program);
      // Another runner would fail a program whose status is inverted, or expects it to fail.
      is_inverted = !wants_some_case && trial.exit_status == 1 && !subject.program.keep_arguments &&
                    exits_cleanly_with(hooks::pretend_failure_variable, command, try_program);
      if (wants_some_case || is_inverted) trial.exit_status = 0;
      return trial;
    });
    if (!is_inverted || listing.cases.empty()) return listing;
    listing.notice = "its main returns 1 when all has passed and 0 after a failure, so status 1 is not a failure";
    for (ListedCase& one : listing.cases) one.id.selector = inverted_status;
    return listing;
  }

  [[nodiscard]] int status_of_success(const Run& run) const override {
    return run.cases.front().selector == inverted_status ? 1 : 0;
  }

  // The outermost frame decides, since a case may call its fixture's functions itself.
  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    Stage stage = Stage::unknown;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      if (holds(frame->function, "CppUnit::TestCase::run")) stage = Stage::test;
      if (stage == Stage::unknown) continue;
      const auto is = [&](const std::string& name) {
        return frame->function.ends_with(name) || holds(frame->function, name + "(");
      };
      if (is("::setUp")) return Stage::setup;
      if (is("::tearDown")) return Stage::teardown;
      if (is("::runTest")) break;
    }
    return stage;
  }

 private:
  // Its `main` may write the only report to a file.
  [[nodiscard]] Command command_for(const Program& program, bool is_hooked) const override {
    return {.arguments = program.arguments, .file_copying = is_hooked ? FileCopying::never : FileCopying::always};
  }

  [[nodiscard]] std::vector<std::string> breakpoints(Describe::Purpose purpose) const override {
    if (purpose == Describe::Purpose::stop_at_throw) return {"__cxa_throw"};
    if (purpose == Describe::Purpose::stop_at_failure) return {"CppUnit::Exception::Exception"};
    return {};
  }
};

}  // namespace

const Framework& cppunit_adapter() { return adapter_instance<CppUnitAdapter>(); }

}  // namespace cordon
