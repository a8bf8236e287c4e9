#include "report/places.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

std::vector<Place> places_in_stacks(std::span<const Stack> stacks) {
  std::vector<Place> places;
  for (const Stack& stack : stacks) {
    const std::vector<bool> foreign = foreign_frames(stack.frames);
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      const Frame& frame = stack.frames[index];
      if (!foreign[index] && !frame.file.empty()) places.push_back({frame.file, frame.line});
    }
  }
  return places;
}

}  // namespace

std::string place_text(const Place& place, std::string_view folder) {
  const std::string file = printable(short_path(place.file, folder));
  return place.line == 0 ? file : file + ':' + std::to_string(place.line);
}

std::vector<Place> places_in_message(std::string_view message) {
  static const RE2 located(R"((?m)^[ \t]*(?:# +)?([^\s:][^:\n]*):([1-9]\d{0,8})(?::|\r?$))", RE2::Latin1);
  std::vector<Place> places;
  re2::StringPiece rest(message.data(), message.size());
  for (Place place; RE2::FindAndConsume(&rest, located, &place.file, &place.line);) places.push_back(place);
  return places;
}

std::vector<Place> places_of_failure(const CaseResult& result) {
  const Attempt& attempt = result.attempt();
  std::vector<Place> places = places_in_message(attempt.verdict.message);
  const std::vector<Place> frames = places_in_stacks(attempt.stacks);
  // When the process was cut short, the places in the message belong to checks that failed earlier.
  const Cause cause = attempt.verdict.cause;
  const bool cut_short =
      cause == Cause::crash || cause == Cause::timeout || cause == Cause::limit || cause == Cause::no_done;
  places.insert(cut_short ? places.begin() : places.end(), frames.begin(), frames.end());
  if (!result.file.empty()) places.push_back({result.file, result.line});
  return places;
}

}  // namespace cordon
