// Input that waits for its step. It is encoded only then, under the modes that the program has set by then.
#pragma once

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
  void add(Input input);
  // Between these, which nest, input shares a frame.
  void begin_group() { ++open_groups_; }
  void end_group();
  // What follows starts a new frame, even within a group.
  void end_frame() { last_is_open_ = false; }

  // An empty frame when none is queued.
  Frame take();
  [[nodiscard]] std::size_t size() const { return frames_.size(); }

 private:
  std::deque<Frame> frames_;
  int open_groups_ = 0;
  bool last_is_open_ = false;
};

}  // namespace cordon::terminal
