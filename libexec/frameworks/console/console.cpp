// The console harness, which follows a program's cases by the user's own patterns.
#include "frameworks/console/reader.hpp"
#include "frameworks/self_listing.hpp"

namespace cordon {
namespace console {
namespace {

class OwnPatterns final : public SelfListingFramework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& /*image*/) const override {
    return false;
  }
  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    const ConsolePatterns& patterns = subject.program.console;
    if (!patterns.start.empty() || !patterns.pass.empty()) return SelfListingFramework::list(subject, try_program);
    return {Recognised::Result::refused, "", "the console harness needs a start or a pass pattern, in cordon.toml"};
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {.arguments = subject.program.arguments, .merges_streams = true};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run,
                                                   CaseLog& log) const override {
    using enum Rule::Meaning;
    const ConsolePatterns& own = subject.program.console;
    Grammar grammar{{{done, own.done}, {start, own.start}, {fail, own.fail}, {skip, own.skip}, {pass, own.pass}}};
    std::erase_if(grammar.rules, [](const Rule& rule) { return rule.pattern.empty(); });
    return read_lines(grammar, run, log);
  }
};

}  // namespace
}  // namespace console

const Framework& console_adapter() { return adapter_instance<console::OwnPatterns>(); }

}  // namespace cordon
