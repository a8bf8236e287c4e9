#include "base/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>

#include "base/usage_error.hpp"

namespace cordon {
namespace {

struct Unit {
  std::string_view name;
  double worth;
};

// The sum of one or more numbers, each with a unit. Only a lone number may do without.
std::optional<double> sum_of(std::string_view text, std::initializer_list<Unit> units, double bare_worth) {
  constexpr double largest = 1e18;
  std::optional<double> sum;
  while (!text.empty()) {
    double number = 0;
    const auto [after, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !(number >= 0)) return std::nullopt;
    text = {after, text.end()};
    std::string_view name = text.substr(0, text.find_first_of("0123456789."));
    text.remove_prefix(name.size());
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    const Unit* const unit = std::find_if(units.begin(), units.end(), [&](Unit known) { return known.name == name; });
    if (unit == units.end() && (!name.empty() || sum || !text.empty())) return std::nullopt;
    sum = sum.value_or(0) + number * (unit == units.end() ? bare_worth : unit->worth);
  }
  return sum < largest ? sum : std::nullopt;
}

}  // namespace

std::uint64_t number_in(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = number_from<std::uint64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

// GoogleTest takes no larger seed.
std::uint32_t seed_from(const std::string& text) {
  constexpr std::uint32_t largest = 99'999;
  if (text == "random") return std::random_device()() % largest + 1;
  const auto number = number_in(text, 0, UINT64_MAX);
  return number % largest == 0 ? largest : static_cast<std::uint32_t>(number % largest);
}

Duration parse_duration(std::string_view text) {
  const auto sum = sum_of(text, {{"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}}, 1e9);
  if (!sum) throw UsageError(fmt::format("'{}' is not a time; write it like 90s, 5m or 250ms", text));
  return Duration(std::llround(*sum));
}

std::uint64_t parse_size(std::string_view text) {
  constexpr double kibi = 1024;
  constexpr double mebi = kibi * kibi;
  constexpr double gibi = mebi * kibi;
  const auto sum = sum_of(text,
                          {{"k", kibi},
                           {"K", kibi},
                           {"KB", kibi},
                           {"KiB", kibi},
                           {"m", mebi},
                           {"M", mebi},
                           {"MB", mebi},
                           {"MiB", mebi},
                           {"g", gibi},
                           {"G", gibi},
                           {"GB", gibi},
                           {"GiB", gibi}},
                          1);
  if (!sum) throw UsageError(fmt::format("'{}' is not a size; write it like 4096, 64K, 2M or 1.5G", text));
  return static_cast<std::uint64_t>(*sum);
}

std::uint64_t parse_memory(std::string_view text) {
  const std::uint64_t size = parse_size(text);
  if (size != 0 && size < std::uint64_t{1} << 20)
    throw UsageError(fmt::format("no program runs in '{}'; write it like 512M or 2G", text));
  return size;
}

}  // namespace cordon
