// Keeps the numbers of a call or a struct within the buffers beside them. No I/O.
#pragma once

#include "generate/explore/api.hpp"
#include "isolation/stacks/values/buffer_lengths.hpp"

namespace cordon::exploring {

inline constexpr std::uint64_t longest_array = 1024;

// For each of them that is a buffer, the place of its length or its end.
std::vector<std::optional<std::size_t>> lengths_among(std::span<const NamedType> all);

// Ties each length to its buffer. Any other number that might measure a buffer is kept small.
void link_lengths(std::vector<Shape>& shapes, const std::vector<std::optional<std::size_t>>& lengths);

}  // namespace cordon::exploring
