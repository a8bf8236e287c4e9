// What a program writes to the terminal harness. Our filter must let nothing through that breaks libvterm.
#include "fuzz/target.hpp"
#include "terminal/screen.hpp"

namespace cordon::fuzz {
namespace {

const Target terminal_target("terminal", [](std::string_view input) {
  terminal::Screen screen({.columns = 7, .rows = 4});
  screen.draw(input.substr(0, input.size() / 2));
  screen.enter(terminal::Size{.columns = 2 + static_cast<int>(input.size() % 7), .rows = 3});
  screen.draw(input.substr(input.size() / 2));
  screen.take_change();
  const terminal::Position at = screen.cursor();
  require(at.row >= 0 && at.row < screen.size().rows && at.column >= 0 && at.column < screen.size().columns,
          "the cursor is on the screen");
});

}  // namespace
}  // namespace cordon::fuzz
