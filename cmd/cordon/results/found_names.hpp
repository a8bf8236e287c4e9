// Matches the cases that a self-listing program names with those of its earlier attempts. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// For each of `found`, its place in `known`, if it is one of those. Neither list repeats a name.
std::vector<std::optional<std::uint32_t>> match_found_names(std::span<const std::string_view> known,
                                                            std::span<const std::string> found);

// Whether it stands for a point that a TAP program planned and did not reach, or gave no description.
bool is_point_number(std::string_view name);

}  // namespace cordon
