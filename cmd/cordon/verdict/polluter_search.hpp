// Finds the few cases, among many, that break a later one. No I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cordon {

using CaseSet = std::vector<std::uint32_t>;

// The later case must fail after all the `suspects`, and pass after none. Returns a set that breaks it and from which
// no case can be dropped; if there are several disjoint sets, the smallest. `breaks` is called at most once for each
// set, about log2(suspects) + 1 times for each case in the result.
CaseSet smallest_breaking_set(const CaseSet& suspects, const std::function<bool(const CaseSet&)>& breaks);

}  // namespace cordon
