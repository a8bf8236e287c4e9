// Asks programs for their cases, without running any.
#pragma once

#include "run/runner.hpp"

namespace cordon {

// Each case that would run comes out as not run. Throws UsageError, and Interrupted.
RunOutcome list_entries(std::vector<Entry> entries, RunOptions options);

}  // namespace cordon
