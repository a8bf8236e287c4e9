// Where UTF-8 characters start and end.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace cordon::terminal {

constexpr bool continues_character(char byte) { return std::countl_one(static_cast<unsigned char>(byte)) == 1; }

constexpr std::size_t character_length(char first_byte) {
  return static_cast<std::size_t>(std::max(1, std::countl_one(static_cast<unsigned char>(first_byte))));
}

}  // namespace cordon::terminal
