#include "base/unique_names.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace cordon {

void number_repeats(std::span<std::string* const> names) {
  // Keys view the first holder of each name, which is never renamed.
  std::unordered_map<std::string_view, std::uint32_t> last_number(names.size());
  for (const std::string* name : names) last_number.try_emplace(*name, 0);
  if (last_number.size() == names.size()) return;
  for (std::string* name : names) {
    std::uint32_t& number = last_number.at(*name);
    if (++number == 1) continue;
    while (last_number.contains(fmt::format("{} #{}", *name, number))) ++number;
    *name = fmt::format("{} #{}", *name, number);
  }
}

}  // namespace cordon
