// Leaves the cases of other shards out of a selection. No I/O.
#pragma once

#include <span>

#include "results/entry_results.hpp"
#include "sources/shard.hpp"

namespace cordon {

// Sets CaseResult::order, by which `merge` puts the cases of all shards back in their order.
inline void number_for_merge(std::size_t entry, std::span<CaseRecord> cases) {
  constexpr int bits_for_cases = 28;
  std::uint64_t order = std::uint64_t{entry} << bits_for_cases;
  for (CaseRecord& one : cases) one.result.order = ++order;
}

inline void keep_own_shard(Shard& shard, std::size_t entry, Selection& selection) {
  number_for_merge(entry, selection.cases);
  const std::size_t removed = std::erase_if(selection.cases, [&](const CaseRecord& one) {
    if (shard.takes(entry, one.result.name, *one.policy)) return false;
    selection.whole_program &= one.availability == Availability::disabled;
    return true;
  });
  selection.is_partial = removed > 0;
}

}  // namespace cordon
