#include "results/found_names.hpp"

#include <unordered_map>

namespace cordon {
namespace {

std::string without_digits(std::string_view name) {
  std::string rest(name);
  std::erase_if(rest, [](char byte) { return byte >= '0' && byte <= '9'; });
  return rest;
}

}  // namespace

bool is_point_number(std::string_view name) { return without_digits(name) == "point "; }

std::vector<std::optional<std::uint32_t>> match_found_names(std::span<const std::string_view> known,
                                                            std::span<const std::string> found) {
  std::unordered_map<std::string_view, std::uint32_t> unmatched;
  for (std::uint32_t place = 0; place < known.size(); ++place) unmatched.emplace(known[place], place);
  std::vector<std::optional<std::uint32_t>> places(found.size());
  for (std::size_t place = 0; place < found.size(); ++place) {
    if (const auto match = unmatched.extract(found[place])) places[place] = match.mapped();
  }
  // A description may hold a time or a process id, and a point that was not reached has only its number.
  for (std::uint32_t place = 0; place < std::min(found.size(), known.size()); ++place) {
    if (places[place] || !unmatched.contains(known[place])) continue;
    if (is_point_number(known[place]) || is_point_number(found[place]) ||
        without_digits(known[place]) == without_digits(found[place])) {
      places[place] = place;
    }
  }
  return places;
}

}  // namespace cordon
