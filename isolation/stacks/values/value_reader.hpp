// Reads an object's value. Its memory may hold anything, so depth, length and the amount of work all have limits.
#pragma once

#include <cstddef>

#include "object.hpp"

namespace cordon {

// Of a text, at most `longest_text` bytes are read.
Value read_value(const Object& object, const MemoryView& memory, std::size_t longest_text);

}  // namespace cordon
