#include "frame_queue.hpp"

#include <algorithm>

namespace cordon::terminal {
namespace {

// Moves on either side of a press or a release mean different things, so those stay apart.
void drop_last_move(Frame& frame) {
  const auto last = std::find_if(frame.rbegin(), frame.rend(), [](const Input& input) {
    return std::holds_alternative<MouseMove>(input) || std::holds_alternative<MouseButton>(input);
  });
  if (last != frame.rend() && std::holds_alternative<MouseMove>(*last)) frame.erase(std::prev(last.base()));
}

}  // namespace

void FrameQueue::add(Input input) {
  if (!last_is_open_) frames_.emplace_back();
  last_is_open_ = open_groups_ > 0;
  if (std::holds_alternative<MouseMove>(input)) drop_last_move(frames_.back());
  frames_.back().push_back(std::move(input));
}

void FrameQueue::end_group() {
  if (--open_groups_ == 0) end_frame();
}

Frame FrameQueue::take() {
  if (frames_.empty()) return {};
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  if (frames_.empty()) end_frame();
  return frame;
}

}  // namespace cordon::terminal
