// Numbers, times and sizes as people type them.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/facts.hpp"

namespace cordon {

// Nothing unless all of the text is such a number.
template <typename Number>
std::optional<Number> number_from(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// A whole number in that range. Throws UsageError.
std::uint64_t number_in(std::string_view text, std::uint64_t least, std::uint64_t most);

// For a shuffle: "random", or any whole number. Throws UsageError.
std::uint32_t seed_from(const std::string& text);

// Such as "90s", "1.5m", "250ms" or "1h30m". A bare number is seconds. Throws UsageError.
Duration parse_duration(std::string_view text);

// Such as "4096", "64K" or "2MiB", in powers of 1024. Throws UsageError.
std::uint64_t parse_size(std::string_view text);
// The same, but refuses a size below a mebibyte, other than 0, since its unit was probably forgotten.
std::uint64_t parse_memory(std::string_view text);

}  // namespace cordon
