// Guesses from their names and types which number, among parameters or members, is the length of a buffer.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "value.hpp"

namespace cordon {

struct NamedType {
  std::string_view name;
  const Type* type = nullptr;
};

// The place of the integer that counts the elements at the pointer in `place`, or bytes if that is a void pointer. Or
// the place of the pointer to their end.
std::optional<std::size_t> length_of(std::span<const NamedType> all, std::size_t place);

}  // namespace cordon
