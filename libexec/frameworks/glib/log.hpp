// The binary log that a GLib test program writes to the descriptor of --GTestLogFD.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "preload/frameworks/glib.hpp"

namespace cordon::glib {

struct Record {
  LogType type{};
  std::vector<std::string_view> texts;
  double first_number = 0;

  [[nodiscard]] std::string_view text(std::size_t place = 0) const { return place < texts.size() ? texts[place] : ""; }
};

template <typename Number>
Number take_big_endian(std::string_view& bytes) {
  Number number = 0;
  for (const char byte : bytes.substr(0, sizeof number)) number = number << 8 | static_cast<unsigned char>(byte);
  bytes.remove_prefix(std::min(bytes.size(), sizeof number));
  return number;
}

// Takes the next whole record from the front, and passes over any printed text before it.
inline std::optional<Record> take_record(std::string_view& bytes) {
  for (; bytes.size() >= sizeof(LogHeader); bytes.remove_prefix(1)) {
    std::string_view rest = bytes;
    LogHeader header{};
    for (std::uint32_t& word : header) word = take_big_endian<std::uint32_t>(rest);
    const auto [size, type, texts, numbers, reserved] = header;
    if (size < sizeof header || type == 0 || type > UINT8_MAX || texts > 2 || numbers > UINT8_MAX || reserved != 0)
      continue;
    if (size > bytes.size()) break;
    rest = rest.substr(0, size - sizeof header);
    bytes.remove_prefix(size);
    Record record{static_cast<LogType>(type)};
    while (record.texts.size() < texts) {
      const auto length = take_big_endian<std::uint32_t>(rest);
      rest.remove_prefix(record.texts.emplace_back(rest.substr(0, length)).size());
    }
    record.first_number = std::bit_cast<double>(take_big_endian<std::uint64_t>(rest));
    return record;
  }
  return std::nullopt;
}

}  // namespace cordon::glib
