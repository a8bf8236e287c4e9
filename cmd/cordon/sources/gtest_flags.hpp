// The flags of GoogleTest that cordon obeys itself, since a program may run in many processes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/policy.hpp"

namespace cordon {

inline constexpr const char* gtest_output_variable = "GTEST_OUTPUT";

// Removes --gtest_repeat, --gtest_shuffle with its seed, and --gtest_output, whose value it returns. A seed that is
// already set stays. Throws UsageError.
std::string take_gtest_flags(std::vector<std::string>& arguments, PolicyChange& policy, std::uint32_t& shuffle_seed);

// Whether another runner's entry tells GoogleTest to write a report. Each of its processes then does so.
bool asks_for_own_gtest_report(const Program& program);

}  // namespace cordon
