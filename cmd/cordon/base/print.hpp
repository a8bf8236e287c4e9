// Prints a verb's own text. It may quote a test, so on GitHub Actions it is kept from acting as a workflow command.
#pragma once

#include <fmt/format.h>

#include <string_view>

namespace cordon {

// Whole lines, at once. A reader that has left is no error.
void print_out(std::string_view text);
// To standard error, where a failure to write is ignored.
void print_err(std::string_view text);

template <typename First, typename... Rest>
void print_err(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  print_err(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
}

}  // namespace cordon
