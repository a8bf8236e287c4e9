// Types and single values as C or C++ source.
#pragma once

#include <cstdint>
#include <string>

#include "isolation/stacks/values/value.hpp"

namespace cordon {

enum class Language : std::uint8_t { cpp, c };

// Without a qualifier of its own. With a name, it is a declaration, such as "int grid[2][3]".
std::string type_code(const Type& type, Language language, const std::string& name = {});

// For a boolean, a character, an integer or an enumeration. With `is_exact` the literal has just that type, as an
// overloaded function needs.
std::string integer_code(__int128_t number, const Type& type, Language language, bool is_exact = false);
std::string real_code(long double number, const Type& type);

}  // namespace cordon
