// Shortens a stack: folds recursion, and cuts the middle from what is still too long.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace cordon {

constexpr std::size_t longest_cycle = 64;
constexpr std::size_t fewest_repeats = 3;
// How many frames of a long stack are kept. A cycle is never split, so each end may be longer by most of one.
constexpr std::size_t innermost_frames_kept = 100;
constexpr std::size_t outermost_frames_kept = 60;

// The `length` frames from index `first` occur `repeats` times in a row.
struct FrameRun {
  std::size_t first = 0;
  std::size_t length = 1;
  std::size_t repeats = 1;
  std::size_t omitted_after = 0;

  [[nodiscard]] std::size_t end() const { return first + length * repeats; }
  bool operator==(const FrameRun&) const = default;
};

// The runs and their omissions cover `addresses` in order.
std::vector<FrameRun> fold_stack(std::span<const std::uint64_t> addresses);

}  // namespace cordon
