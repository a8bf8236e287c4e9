// Writes the driver's calls, as source for the user's compiler. No I/O.
#pragma once

#include <string>
#include <string_view>

#include "generate/explore/api.hpp"

namespace cordon::exploring {

// The names of the functions that make the calls start with this.
inline constexpr std::string_view call_prefix = "cordon_call";

// The text of driver_runtime.c.
std::string_view driver_runtime();
// What comes before the calls, given the library's #include lines.
std::string driver_prelude(const Api& api, const std::string& includes, Language language);
// A function that reads the operation's arguments, calls it, and keeps its product. It needs no other piece.
std::string call_piece(const Api& api, std::size_t operation, Language language);
// What comes after the calls. It leaves out the operations that have an obstacle.
std::string call_table(const Api& api, Language language);

// For a callback that does nothing: a lambda, or in C the definition of a function with that name.
std::string callback_code(const Shape& callback, Language language, const std::string& name);

}  // namespace cordon::exploring
