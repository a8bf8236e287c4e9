// Parses the command line of `run` and of the verbs that take the same options.
#pragma once

#include "cli/syntax.hpp"
#include "workflow/arguments.hpp"

namespace cordon {

// Nothing after --help. Throws UsageError.
std::optional<Arguments> parse_arguments(const Invocation& invocation, Arguments::Verb verb);

// The same, for words that were stored or sent.
Arguments parse_run_words(const std::vector<std::string>& words);

// The options of `run` that apply to a single program on this machine, without a history.
void add_program_options(Syntax& verb, Arguments& into);

// --json and its kin.
void add_reports(Syntax& verb, ReportOptions& into);

// --quiet and --slowest.
void add_console_options(Syntax& verb, ReportOptions& into);

}  // namespace cordon
