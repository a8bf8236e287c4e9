// What the console says at the end of a run.
#pragma once

#include "report/case_text.hpp"

namespace cordon {

// A recap of the bad cases and their buckets, then the summary line.
std::string run_summary(const RunResult& run, const TextStyle& style);

// At most `count` cases, by their longest attempt that counts.
std::string slowest_text(const RunResult& run, std::size_t count);
// Why a run or a listing has no case.
std::string no_case_text(const RunResult& run);

// "1,053 passed, 1 unresolved"
std::string counts_text(const Counts& counts);
// The same for a whole run, with the cases that --changed left out.
std::string total_text(const Counts& counts, const RunResult& run);

}  // namespace cordon
