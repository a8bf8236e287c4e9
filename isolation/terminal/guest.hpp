// What runs on the screen: a program, or an app in this process.
#pragma once

#include "screen.hpp"

namespace cordon::terminal {

// How a step left the guest.
enum class Rest : std::uint8_t { idle, running, input_unread };

class Guest {
 public:
  virtual ~Guest() = default;

  // Returns when the guest is ready for its first input.
  virtual void await_start() {}
  virtual void resize(Size size) = 0;
  // Hands over the screen's input, and draws what comes back within one step.
  virtual Rest advance(Duration step_length) = 0;
  [[nodiscard]] virtual std::optional<int> exit_status() const = 0;
};

// The screen must outlive its guest.
std::unique_ptr<Guest> make_guest(const Program& program, Screen& screen);
std::unique_ptr<Guest> make_guest(App app, Screen& screen);

}  // namespace cordon::terminal
