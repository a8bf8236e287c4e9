// Finds the elements of the standard containers that keep them in nodes or blocks: maps, sets, lists and deques.
#pragma once

#include <cstdint>
#include <vector>

#include "object.hpp"

namespace cordon {

// In the container's order. There are fewer than `count` if it is damaged, or of a kind that is not understood.
std::vector<Object> elements_in_nodes(const Object& container, std::uint64_t count, const MemoryView& memory);

}  // namespace cordon
