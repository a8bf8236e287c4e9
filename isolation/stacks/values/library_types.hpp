// Looks through the private members of libstdc++'s and libc++'s classes, to what they stand for.
#pragma once

#include <variant>

#include "object.hpp"
#include "protocol/frames.hpp"

namespace cordon {

// Objects in a row, as in a vector.
struct Elements {
  Object first;  // without a type if only their number is known
  std::uint64_t count = 0;
};

// An Object is one that the class merely holds, as an optional does its value, or a smart pointer its pointer.
using LibraryView = std::variant<Gap, Object, Elements, Value::Nullopt>;

// The least deeply nested member with one of these names, whose type `fits`. Releases wrap them in different ways.
std::optional<Object> find_member(const Object& whole, Phrases names, bool (*fits)(const Type&) = nullptr);

bool is_library_class(const Type& type);

LibraryView view_of_library_class(const Object& object, const MemoryView& memory);

}  // namespace cordon
