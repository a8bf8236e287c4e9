// Finds what covers an address, among ranges that may nest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace cordon {

template <typename Value>
class RangeIndex {
 public:
  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    Value value;
  };

  explicit RangeIndex(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
    std::stable_sort(ranges_.begin(), ranges_.end(), [](const Range& a, const Range& b) { return a.begin < b.begin; });
    for (const Range& range : ranges_) longest_ = std::max(longest_, range.end - range.begin);
  }

  // Those that begin nearest come first, and of those the ones that were given first.
  [[nodiscard]] std::vector<Value> covering(std::uint64_t address) const {
    auto range = std::ranges::partition_point(ranges_, [&](const Range& candidate) {
      return candidate.begin <= address && address - candidate.begin >= longest_;
    });
    std::vector<const Range*> found;
    for (; range != ranges_.end() && range->begin <= address; ++range) {
      if (address < range->end) found.push_back(&*range);
    }
    std::stable_sort(found.begin(), found.end(), [](const Range* a, const Range* b) { return a->begin > b->begin; });
    std::vector<Value> values;
    values.reserve(found.size());
    for (const Range* each : found) values.push_back(each->value);
    return values;
  }

 private:
  std::vector<Range> ranges_;
  std::uint64_t longest_ = 0;
};

}  // namespace cordon
