// Finds the few cases, among many, that break a later one. No I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cordon {

using CaseSet = std::vector<std::uint32_t>;

// `suspects` break it, and no case at all does not. Returns a set that breaks it, and of which no case can be left
// out; of several such sets that share no case, the smallest. `breaks` is asked once of a set, given in any order:
// about log2(suspects) + 1 times for each case that is needed.
CaseSet smallest_breaking_set(const CaseSet& suspects, const std::function<bool(const CaseSet&)>& breaks);

}  // namespace cordon
