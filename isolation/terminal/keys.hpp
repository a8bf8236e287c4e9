// The names of keys, modifiers and mouse buttons.
#pragma once

#include <cordon/terminal.hpp>

namespace cordon::terminal {

struct Key {
  int code = 0;           // a VTermKey, or 0 for a character
  std::string character;  // UTF-8
  Modifiers modifiers = Modifiers::none;
};

constexpr bool has(Modifiers all, Modifiers one) { return (static_cast<int>(all) & static_cast<int>(one)) != 0; }

// Each throws an Error that lists the names it knows.
Key parse_key(std::string_view name);
Modifiers parse_modifiers(std::string_view names);  // such as "ctrl+alt"
Button parse_button(std::string_view name);

}  // namespace cordon::terminal
