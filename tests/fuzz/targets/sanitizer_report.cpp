// The reports of the sanitizers, among other output.
#include <fmt/format.h>

#include "executor/sanitizers/report_scanner.hpp"
#include "fuzz/target.hpp"

namespace cordon::fuzz {
namespace {

const Target sanitizer_report_target("sanitizer_report", [](std::string_view input) {
  require_same_in_pieces([&](Cutter cut) {
    ReportScanner scanner;
    for (const std::string_view piece : cut(input)) scanner.feed(piece, 0);
    std::string found;
    for (const SanitizerReport& report : scanner.finish()) {
      found += fmt::format("{} {} {}\n", report.process, report.is_last_word, report.text);
      for (const SanitizerStack& stack : report.stacks) {
        found += stack.title + '\n';
        for (const CodePlace& call : stack.calls) found += fmt::format("{}+{}\n", call.module, call.offset);
      }
    }
    return found;
  });
});

}  // namespace
}  // namespace cordon::fuzz
