// The places in the source that a failure points to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace cordon {

struct Place {
  std::string file;
  std::uint32_t line = 0;  // 0 when unknown

  auto operator<=>(const Place&) const = default;
};

// "file:line", printable, and relative to `folder` where that is shorter.
std::string place_text(const Place& place, std::string_view folder);

// From the lines that begin with "file:line:", also in a TAP comment.
std::vector<Place> places_in_message(std::string_view message);

// The most useful first: those in the message, the user's own frames, the declaration.
std::vector<Place> places_of_failure(const CaseResult& result);

}  // namespace cordon
