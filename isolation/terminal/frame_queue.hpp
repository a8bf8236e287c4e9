// Input that waits for its step. It is encoded only then, under the modes that the program has set by then.
#pragma once

#include <algorithm>
#include <deque>
#include <variant>

#include "keys.hpp"

namespace cordon::terminal {

struct MouseMove {
  Position to;
  Modifiers modifiers;
};

struct MouseButton {
  Position at;
  Button button;
  Modifiers modifiers;
  bool pressed;
};

using Input = std::variant<std::string, Key, MouseMove, MouseButton, Size>;
using Frame = std::vector<Input>;

class FrameQueue {
 public:
  void add(Input input) {
    if (!last_is_open_) frames_.emplace_back();
    last_is_open_ = open_groups_ > 0;
    if (std::holds_alternative<MouseMove>(input)) drop_last_move(frames_.back());
    frames_.back().push_back(std::move(input));
  }

  // Between these, which nest, input shares a frame.
  void begin_group() { ++open_groups_; }

  void end_group() {
    if (--open_groups_ == 0) end_frame();
  }

  // What follows starts a new frame, even within a group.
  void end_frame() { last_is_open_ = false; }

  // An empty frame when none is queued.
  Frame take() {
    if (frames_.empty()) return {};
    Frame frame = std::move(frames_.front());
    frames_.pop_front();
    if (frames_.empty()) end_frame();
    return frame;
  }

  [[nodiscard]] std::size_t size() const { return frames_.size(); }

 private:
  // Moves on either side of a press or a release mean different things, so those stay apart.
  static void drop_last_move(Frame& frame) {
    const auto last = std::find_if(frame.rbegin(), frame.rend(), [](const Input& input) {
      return std::holds_alternative<MouseMove>(input) || std::holds_alternative<MouseButton>(input);
    });
    if (last != frame.rend() && std::holds_alternative<MouseMove>(*last)) frame.erase(std::prev(last.base()));
  }

  std::deque<Frame> frames_;
  int open_groups_ = 0;
  bool last_is_open_ = false;
};

}  // namespace cordon::terminal
