// The options that `extract --test` and `explore` share.
#pragma once

#include "cli/syntax.hpp"
#include "generate/factory.hpp"

namespace cordon {

// --header, --framework, --no-main, --compiler, --flags and --compile-commands.
void add_source_options(Syntax& syntax, FactoryRequest& request);

}  // namespace cordon
