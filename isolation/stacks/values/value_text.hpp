// Prints a value on one line, for people.
#pragma once

#include <cstddef>
#include <string>

#include "isolation/secrets.hpp"
#include "value.hpp"

namespace cordon {

// How much of a text must be read, so that a secret which begins in the part that is shown can be recognised.
std::size_t text_to_read(const Secrets& secrets);

// Valid UTF-8 without control characters, of at most some 4,000 bytes.
std::string value_text(const Value& value, const Secrets& secrets);

}  // namespace cordon
