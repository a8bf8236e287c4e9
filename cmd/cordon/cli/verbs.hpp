// What each verb does. Each returns the exit status.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

int run_verb(const Arguments& arguments);
int list_verb(const Arguments& arguments);

}  // namespace cordon
