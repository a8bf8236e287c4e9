// The sizes that a screen can have.
#pragma once

#include <charconv>
#include <cordon/terminal.hpp>

namespace cordon::terminal {

// libvterm writes outside a row that is too narrow for one wide character.
inline constexpr Size smallest_size{2, 1};
inline constexpr Size largest_size{1000, 1000};
inline constexpr std::string_view possible_sizes = "a screen has 2 to 1000 columns and 1 to 1000 rows";

constexpr bool is_possible(Size size) {
  return size.columns >= smallest_size.columns && size.columns <= largest_size.columns &&
         size.rows >= smallest_size.rows && size.rows <= largest_size.rows;
}

// Reads "80x24". Anything else gives an impossible size.
inline Size size_from(std::string_view text) {
  const auto side_of = [](std::string_view digits) {
    int side = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, side).ptr == end ? side : 0;
  };
  const std::size_t cross = text.find('x');
  return {side_of(text.substr(0, cross)), cross == std::string_view::npos ? 0 : side_of(text.substr(cross + 1))};
}

}  // namespace cordon::terminal
