// Gives a run that is over to the observers that a live one has.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "model/events.hpp"

namespace cordon {

struct Playback {
  std::size_t slots = 1;
  std::string heading;
  bool shows_all_output = false;
};

void play(const RunResult& result, const Playback& how, std::span<const std::unique_ptr<Observer>> observers);

}  // namespace cordon
