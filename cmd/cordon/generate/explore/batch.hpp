// The driver's input and output. driver_runtime.c is the other end. No I/O.
#pragma once

#include <span>

#include "generate/explore/sequence.hpp"

namespace cordon::exploring {

struct BatchRules {
  bool forks = true;                // else its one sequence runs in the driver's own process
  const Trial* stops_at = nullptr;  // the first fault like this one ends the batch
  Duration sequence_time{};
  Duration batch_time{};  // no sequence starts after this; without forks, it is the timeout
  std::uint64_t memory = 0;
  std::vector<std::uint64_t> hangs;  // so far, two for each operation: without huge numbers, and with them
};

std::string encode_batch(const Api& api, std::span<const Sequence> sequences, const BatchRules& rules);
// One for each sequence that ran, in their order.
std::vector<Trial> decode_trials(std::string_view output);

}  // namespace cordon::exploring
