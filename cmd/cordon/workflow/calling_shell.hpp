// Finds the shell on whose behalf `cordon tell` makes a call.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cordon {

// The parent, and further ancestors as long as the last only passes a command on: the subshell of a `$(...)`, or a
// program such as `timeout`.
std::vector<pid_t> ancestors_up_to_calling_shell();

}  // namespace cordon
