// Turns a finished run into events again, for the same observers that a live run has.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "model/events.hpp"

namespace cordon {

struct ReplayOptions {
  std::size_t slots = 1;
  std::string heading;
  bool shows_all_output = false;
};

void replay_run(const RunResult& result, const ReplayOptions& how,
                std::span<const std::unique_ptr<Observer>> observers);

}  // namespace cordon
