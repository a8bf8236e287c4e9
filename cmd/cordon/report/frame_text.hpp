// One frame's function, arguments and locals, as printable text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "protocol/facts.hpp"

namespace cordon {

// "price_of(region = Region::south, steps = {7, 8, 9})", with long values cut. Without values, it has the parameters'
// types.
std::string call_text(const Frame& frame);

// Indented lines with the values that `call_text` does not give whole: those that a source line names, or all of them.
std::string named_values_text(const Frame& frame, std::string_view source_line);
std::string all_values_text(const Frame& frame);

// The index of the innermost frame of the function that is a bucket's `place`; else the number of frames.
std::size_t blamed_frame(std::span<const Frame> frames, std::string_view place);

}  // namespace cordon
