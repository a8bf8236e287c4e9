#include "fold.hpp"

#include <algorithm>

namespace cordon {
namespace {

// The cycle that covers the most frames from `first` on, or else that frame alone.
FrameRun run_at(std::span<const std::uint64_t> addresses, std::size_t first) {
  const auto rest = addresses.subspan(first);
  FrameRun best{.first = first};
  for (std::size_t length = 1; length <= std::min(longest_cycle, rest.size() / fewest_repeats); ++length) {
    const auto shifted = rest.subspan(length);
    const auto matching = std::mismatch(shifted.begin(), shifted.end(), rest.begin()).first - shifted.begin();
    const FrameRun run{.first = first, .length = length, .repeats = 1 + static_cast<std::size_t>(matching) / length};
    if (run.repeats >= fewest_repeats && run.end() > best.end()) best = run;
    // Any other cycle that fits a stretch this long is a multiple of this one, and ends with it.
    if (best.end() - first >= 2 * longest_cycle) break;
  }
  return best;
}

template <typename Iterator>
Iterator skip_shown_frames(Iterator run, Iterator end, std::size_t count) {
  for (std::size_t shown = 0; run != end && shown < count; ++run) shown += run->length;
  return run;
}

void cut_middle(std::vector<FrameRun>& runs) {
  const auto cut_begin = skip_shown_frames(runs.begin(), runs.end(), innermost_frames_kept);
  const auto cut_end = skip_shown_frames(runs.rbegin(), runs.rend(), outermost_frames_kept).base();
  if (cut_begin >= cut_end) return;
  std::prev(cut_begin)->omitted_after = cut_end->first - cut_begin->first;
  runs.erase(cut_begin, cut_end);
}

}  // namespace

std::vector<FrameRun> fold_stack(std::span<const std::uint64_t> addresses) {
  std::vector<FrameRun> runs;
  for (std::size_t next = 0; next < addresses.size(); next = runs.back().end()) runs.push_back(run_at(addresses, next));
  cut_middle(runs);
  return runs;
}

}  // namespace cordon
