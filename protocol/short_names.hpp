// The names of C++ types and functions as people write them, for display.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// Drops unnamed namespaces, and the standard library's inline namespaces and default template arguments:
// "std::vector<std::__cxx11::basic_string<char, ...>, std::allocator<...> >" is "std::vector<std::string>".
std::string short_name(std::string_view name);

// "Shop::price(int) const" is "Shop::price".
std::string_view without_parameters(std::string_view function);

}  // namespace cordon
