// Groups of options that several verbs have.
#pragma once

#include "cli/arguments.hpp"
#include "workflow/single_case.hpp"

namespace cordon {

void add_store_choice(Syntax& verb, StoreChoice& into);  // --state-dir and --variant
void add_run_choice(Syntax& verb, StoreChoice& into);    // --run
// CASE [PATH...] [-- ARGS], --suite, --run, --state-dir and --variant. Returns CASE.
Syntax::Option& add_case_choice(Syntax& verb, CaseChoice& into);
// An option for each launcher, and --node-timeout.
void add_launchers(Syntax& verb, std::vector<Node>& nodes, std::optional<Duration>& timeout);

}  // namespace cordon
