// Joins the results of shards, and of variants, into one. No I/O.
#pragma once

#include <string>
#include <vector>

#include "run/result.hpp"

namespace cordon {

struct MergePart {
  std::string file;
  RunResult run;
};

// Throws UsageError for a shard that is missing or repeated, and for a case that two parts hold.
RunResult merge_runs(std::vector<MergePart> parts);

}  // namespace cordon
