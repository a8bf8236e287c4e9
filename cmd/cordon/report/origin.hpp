// What a JSON report says of where it came from, for `merge`.
#pragma once

#include <vector>

#include "sources/shard.hpp"

namespace cordon {

struct ReportOrigin {
  bool is_merge = false;
  std::vector<SuiteBuild> builds;  // of a shard's suites, and of those that it left to the others
};

}  // namespace cordon
