#include "cli/verbs.hpp"

#include <fmt/format.h>

#include <array>

#include "base/usage_error.hpp"

namespace cordon {
namespace {

constexpr std::array all_verbs{
#define VERB(name, summary) Verb{#name, summary, name##_verb},
#include "cli/verbs.def"
#undef VERB
};

void print_help() {
  fmt::print(
      "Runs tests so that none can take another down, and explains every crash and hang.\n"
      "Usage: cordon VERB [OPTIONS]\n\nVerbs:\n");
  for (const Verb& verb : all_verbs) fmt::print("  {:12}{}\n", verb.name, verb.summary);
  fmt::print("\n`cordon VERB --help` lists a verb's options, and `cordon --version` names the release.\n");
}

}  // namespace

std::span<const Verb> verbs() { return all_verbs; }

int run_command_line(std::span<const std::string> words) {
  if (words.empty()) throw UsageError("say what to do, as in `cordon run PROGRAM`; see cordon --help");
  const std::string& first = words.front();
  for (const Verb& verb : all_verbs) {
    if (verb.name == first) return verb.carry_out({verb.name, verb.summary, words.subspan(1)});
  }
  if (first == "--version") {
    fmt::print("cordon {}\n", CORDON_VERSION);
  } else if (first == "--help" || first == "-h") {
    print_help();
  } else {
    throw UsageError(fmt::format("'{}' is not a verb; see cordon --help", first));
  }
  return 0;
}

}  // namespace cordon
