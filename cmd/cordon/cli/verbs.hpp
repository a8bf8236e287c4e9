// What each verb does. Each returns the exit status, and throws UsageError.
#pragma once

#include "cli/syntax.hpp"

namespace cordon {

#define VERB(name, summary) int name##_verb(const Invocation& invocation);
#include "cli/verbs.def"
#undef VERB

struct Verb {
  std::string_view name;
  std::string_view summary;
  int (*carry_out)(const Invocation&);
};

std::span<const Verb> verbs();

// Takes the words after the program's name.
int run_command_line(std::span<const std::string> words);

}  // namespace cordon
