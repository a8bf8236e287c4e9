// Reads an object's value. Its memory may hold anything, so depth, length and the amount of work all have limits.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "object.hpp"

namespace cordon {

// Enough to show it. Of a text, at most `longest_text` bytes are read.
Value read_value(const Object& object, const MemoryView& memory, std::size_t longest_text);

struct NamedObject {
  std::string_view name;
  Object object;
};

// Enough to rebuild it, within far wider limits. A pointer is taken for a buffer where another of `neighbours`, which
// are a call's arguments, gives its length.
Value read_whole_value(std::span<const NamedObject> neighbours, std::size_t place, const MemoryView& memory);

}  // namespace cordon
