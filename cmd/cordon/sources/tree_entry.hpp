// What the entries of every kind of build tree have in common.
#pragma once

#include "model/entry.hpp"

namespace cordon {

// An entry that runs as its usual runner would run it: with its arguments as written, in one process, and with one
// timeout for all its cases. After a crash, a new process runs the remaining cases.
Entry whole_program_entry(const std::string& name, const RunnerRules& rules);

// Looks for the program, as a shell in its folder would, when the entry's turn comes. If it or one of `other_files` is
// missing, the entry is unusable, and the message says to build it. Call it once the entry has its program, folder and
// environment.
void require_built_program(Entry& entry, std::vector<std::string> other_files = {});

}  // namespace cordon
