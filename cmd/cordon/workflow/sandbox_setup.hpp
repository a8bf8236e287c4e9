// Matches the sandboxes and limits that a run asks for with what the machine allows.
#pragma once

#include <memory>
#include <span>

#include "isolation/limits/cgroup.hpp"
#include "model/entry.hpp"
#include "model/options.hpp"

namespace cordon {

// Completes the options and the entries' paths. `given` holds the options from the command line. Returns the
// cgroup that the limits use, if any. Throws UsageError rather than let a case run less confined than it asks.
std::shared_ptr<DelegatedCgroup> set_up_sandbox_and_limits(const PolicyChange& given, std::span<Entry> entries,
                                                           RunOptions& options);

}  // namespace cordon
