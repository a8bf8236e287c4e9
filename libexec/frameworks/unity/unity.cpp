// The adapter for Unity. Its hooks are in libexec/preload/frameworks/unity.cpp.
#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "frameworks/console/reader.hpp"
#include "frameworks/hooked.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

class UnityAdapter final : public HookedFramework {
 public:
  // A stripped program still has the words of the summary, each a text of its own.
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    const auto holds_word = [&](std::string_view word) { return image.holds_text(std::string(word) + '\0'); };
    return image.imports("UnityBegin") || image.imports("UnityMain") ||
           (image.names_symbol("UnityEnd") && image.address_of("UnityEnd")) ||
           (holds_word(" Failures ") && holds_word(" Ignored ") && holds_word(" Tests "));
  }

  // The fixture extension puts a dot or the test's name before the file's name.
  [[nodiscard]] std::string message_in(std::string_view printed) const override {
    static const RE2 colour(R"(\x1b\[[0-9;]*m)", RE2::Latin1);
    static const RE2 result(
        R"((?m)(?:^\.([^\s:]*):(\d+):TEST\(|(?:^TEST\(.*?\))?([^\s:]*):(\d+):).*?:(?:FAIL|IGNORE)\b:? ?(.*))",
        RE2::Latin1);
    std::string text(printed);
    RE2::GlobalReplace(&text, colour, "");
    std::array<std::string, 5> parts;
    if (!RE2::PartialMatch(text, result, parts.data(), &parts[1], &parts[2], &parts[3], &parts[4])) return {};
    const std::string_view remark = trimmed(parts[4]);
    return fmt::format("{}:{}{}{}", parts[0] + parts[2], parts[1] + parts[3], remark.empty() ? "" : ": ", remark);
  }

  [[nodiscard]] Stage stage_of(const Stack& stack) const override {
    for (const Frame& frame : stack.frames) {
      const std::string_view name = std::string_view(frame.function).substr(0, frame.function.find('('));
      const bool is_fixture = name.starts_with("TEST_");
      if (name == "setUp" || (is_fixture && name.ends_with("_SETUP"))) return Stage::setup;
      if (name == "tearDown" || (is_fixture && name.ends_with("_TEAR_DOWN"))) return Stage::teardown;
    }
    return Stage::unknown;
  }

 private:
  [[nodiscard]] Command command_for(const Program& program, bool is_hooked) const override {
    return {.arguments = program.arguments, .merges_streams = !is_hooked};
  }

  // Every failed check ends in a longjmp.
  [[nodiscard]] std::vector<std::string> breakpoints(Describe::Purpose purpose) const override {
    if (purpose != Describe::Purpose::stop_at_failure) return {};
    return {"longjmp", "__longjmp_chk"};
  }

  [[nodiscard]] bool prints_its_cases() const override { return true; }
  // The second form of each line is the fixture extension's, which names passing cases only with -v.
  [[nodiscard]] std::unique_ptr<ReportReader> read_unhooked(const Subject& subject, const Run& run,
                                                            CaseLog& log) const override {
    using enum console::Rule::Meaning;
    const console::Grammar grammar{.rules = {{done_with_failures, R"(^\d+ Tests [1-9]\d* Failures \d+ Ignored)"},
                                             {done, R"(^(\d+) Tests 0 Failures \d+ Ignored)"},
                                             {fail, R"(:\d+:([^:]+):FAIL\b)"},
                                             {skip, R"(:\d+:([^:]+):IGNORE\b|^IGNORE_(TEST\(\w+, \w+\)))"},
                                             {pass, R"(:\d+:([^:]+):PASS\b|^(TEST\(\w+, \w+\)).* PASS\b)"}},
                                   .may_be_silent = subject.program.framework.empty(),
                                   .done_counts_cases = true};
    return console::read_lines(grammar, run, log);
  }
};

}  // namespace

const Framework& unity_adapter() { return adapter_instance<UnityAdapter>(); }

}  // namespace cordon
