// A screen as text.
#pragma once

#include "screen.hpp"

namespace cordon::terminal {

std::string view_of(const Screen& screen);
std::string readable_view_of(const Screen& screen);
std::optional<Position> find_on(const Screen& screen, std::string_view text);

// A failure's message, followed by a readable view.
std::string with_screen(std::string_view message, std::string_view readable_view);

}  // namespace cordon::terminal
