// Gives the cases of a suite names that differ.
#pragma once

#include <span>
#include <string>

namespace cordon {

// A repeated name gets " #2", " #3" and so on, in order, skipping names that are in use.
void number_repeats(std::span<std::string* const> names);

}  // namespace cordon
