// Numbers as a program prints them once its `main` has installed a locale that groups digits.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace cordon {

// For RE2 with Latin-1. XML writes a separator that is not ASCII as \xNN.
inline const std::string grouped_number = R"(\d+(?:(?:[.,' _\x80-\xff]|\\x[89A-F][0-9A-F])\d{2,4})*)";

// "1,234" as "1234".
inline std::string ungrouped(std::string_view number) {
  std::string digits;
  for (std::size_t place = 0; place < number.size(); ++place) {
    if (number[place] >= '0' && number[place] <= '9') digits += number[place];
    if (number.substr(place).starts_with("\\x")) place += 3;
  }
  return digits;
}

// Zero unless it starts with a digit.
inline std::uint32_t value_of(std::string_view number) {
  if (number.empty() || number.front() < '0' || number.front() > '9') return 0;
  const std::string digits = ungrouped(number);
  std::uint32_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

}  // namespace cordon
