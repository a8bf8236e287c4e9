// The escapes that keep a test's bytes from acting on a terminal, a shell or a CI server.
#include "base/text.hpp"

#include <re2/re2.h>

#include "base/github_commands.hpp"
#include "base/shell.hpp"
#include "fuzz/target.hpp"

namespace cordon::fuzz {
namespace {

const Target text_target("text", [](std::string_view input) {
  static const RE2 safe_line(R"(\P{Cc}*)");
  static const RE2 workflow_command(R"((?:^|[\r\n])\s*::|##\[)", RE2::Latin1);
  const std::string line = printable(input);
  require(RE2::FullMatch(line, safe_line), "printable text is UTF-8 without controls");
  require_same(printable(line), line, "printable text needs no more escapes");
  require(RE2::FullMatch(fitted(line, input.size() / 2), safe_line), "text is cut between characters");
  const std::string word = shell_word(input);
  require_same(printable_block(word), word, "a shell's word is printable");
  require(!RE2::PartialMatch(without_commands(input, text_escapes), workflow_command), "no workflow command is left");
});

}  // namespace
}  // namespace cordon::fuzz
