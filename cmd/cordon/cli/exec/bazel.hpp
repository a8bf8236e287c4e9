// What Bazel asks of a test through its environment, as its Test Encyclopedia has it.
#pragma once

#include "model/options.hpp"

namespace cordon {

// Applies those of Bazel's variables that are set. For a shard or a filter, it first lists the program's cases.
// Throws UsageError, and Interrupted.
void keep_bazel_contract(Entry& entry, RunOptions& options);

}  // namespace cordon
