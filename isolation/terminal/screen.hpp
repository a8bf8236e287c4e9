// The emulated terminal: turns a program's output into cells, and keys and the mouse into its input.
#pragma once

#include <utility>

#include "frame_queue.hpp"
#include "output_filter.hpp"

struct VTerm;

namespace cordon::terminal {

class Screen {
 public:
  explicit Screen(Size size);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  void draw(std::string_view output) { filter_.feed(output); }

  void enter(const std::string& bytes) { input_ += bytes; }
  void enter(const Key& key);
  void enter(const MouseMove& move);
  void enter(const MouseButton& change);
  void enter(Size to);
  // What was entered, and the answers to the program's queries, since the last call.
  std::string take_input() { return std::exchange(input_, {}); }
  [[nodiscard]] bool has_input() const { return !input_.empty(); }

  [[nodiscard]] Size size() const;
  [[nodiscard]] Position cursor() const;
  [[nodiscard]] bool cursor_visible() const { return cursor_visible_; }
  [[nodiscard]] Cell cell(Position at) const;
  // Whether a viewer would see a difference since the last call.
  bool take_change();

 private:
  void write(std::string_view piece);
  void place_cursor(Position at);
  void enter_character(const Key& key);

  VTerm* vterm_;
  std::string input_;
  OutputFilter filter_{[this](std::string_view piece) { write(piece); }};
  bool cursor_visible_ = true;
  bool reports_mouse_ = false;
  bool touched_ = true;
  std::size_t last_appearance_ = 0;
};

}  // namespace cordon::terminal
