// Joins the results of shards, and of variants, into one. No I/O.
#pragma once

#include <span>
#include <vector>

#include "report/formats/json_reader.hpp"

namespace cordon {

// Throws UsageError for a shard that is missing or repeated, and for a case that two parts hold.
RunResult merge_runs(std::vector<JsonReport> parts);

// Whether `report` could be what an earlier merge of such parts wrote, and not one more part.
bool may_be_earlier_merge(const JsonReport& report, std::span<const JsonReport> parts);

}  // namespace cordon
