// The shell code in a Makefile's variables.
#include "sources/automake/shell_text.hpp"

#include "fuzz/target.hpp"
#include "isolation/text.hpp"

namespace cordon::fuzz {
namespace {

const Target shell_text_target("shell_text", [](std::string_view input) {
  const std::string code(input);
  const automake::CommandPrefix prefix(code);
  require(code.starts_with(prefix.statements + prefix.assignments), "the parts of a prefix come in order");
  // Code with a path could make the check read a file.
  if (!holds(code, "/")) automake::EffectCheck().only_sets_variables(code);
});

}  // namespace
}  // namespace cordon::fuzz
