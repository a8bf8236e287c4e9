// Drives an interactive program, or an app in this process, on an emulated terminal. Needs C++17.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace cordon::terminal {

using Duration = std::chrono::nanoseconds;

inline constexpr int default_max_steps = 600;
inline constexpr Duration default_timeout = std::chrono::seconds(10);

// Fails the test. Once there is a screen, the text ends with it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Size {
  int columns = 80;
  int rows = 24;

  friend bool operator==(Size left, Size right) { return left.columns == right.columns && left.rows == right.rows; }
  friend bool operator!=(Size left, Size right) { return !(left == right); }
};

// From 0, at the top left.
struct Position {
  int row = 0;
  int column = 0;

  friend bool operator==(Position left, Position right) { return left.row == right.row && left.column == right.column; }
  friend bool operator!=(Position left, Position right) { return !(left == right); }
};

// Colour{} is the terminal's default.
struct Colour {
  enum class Kind : std::uint8_t { unset, indexed, rgb };
  Kind kind = Kind::unset;
  std::uint32_t value = 0;

  static constexpr Colour indexed(std::uint8_t index) { return {Kind::indexed, index}; }
  static constexpr Colour rgb(std::uint32_t rrggbb) { return {Kind::rgb, rrggbb}; }
  friend bool operator==(Colour left, Colour right) { return left.kind == right.kind && left.value == right.value; }
  friend bool operator!=(Colour left, Colour right) { return !(left == right); }
};

struct Cell {
  std::string text;  // a space when blank; empty in the right half of a wide character
  Colour foreground;
  Colour background;
  bool bold = false;
  bool italic = false;
  bool underline = false;
  bool reverse = false;
};

enum class Button : std::uint8_t { left = 1, middle, right, wheel_up, wheel_down };

enum class Modifiers : std::uint8_t { none = 0, shift = 1, alt = 2, ctrl = 4 };

constexpr Modifiers operator|(Modifiers left, Modifiers right) {
  return static_cast<Modifiers>(static_cast<int>(left) | static_cast<int>(right));
}

struct Program {
  std::vector<std::string> command;           // a first word without a slash is looked for on PATH
  std::vector<std::string> environment = {};  // changes to this process's own: NAME=value sets, NAME unsets
  std::string directory = {};                 // empty: the current one
  // How long a program that neither draws nor reads the terminal is taken to be still starting.
  Duration start_time = std::chrono::seconds(2);
};

// Lives on virtual time: each step is one call of `update`, and nothing waits.
struct App {
  // Takes the frame's input and the step length; returns what it draws.
  std::function<std::string(std::string_view input, Duration step)> update;
  // Optional. Told the size at the start, and of each change.
  std::function<void(Size)> resize = {};
  // Optional. Asked after each update; a value ends the app.
  std::function<std::optional<int>()> exit_status = {};
};

// The input of an asciicast file.
struct Recording {
  struct Event {
    Duration time{};  // from the start
    std::string bytes;
    std::optional<Size> resize;
  };

  Size size;
  std::vector<Event> events;

  // Reads version 2 or 3. An Error gives the line at fault.
  static Recording load(const std::string& file);
};

struct Settled {
  int steps = 0;
  std::string error;  // empty if it settled; else why not, and the screen

  explicit operator bool() const { return error.empty(); }
};

class Terminal {
 public:
  // The program is killed when the Terminal is destroyed, or when the thread that made it ends.
  explicit Terminal(const Program& program, Size size = {});
  explicit Terminal(App app, Size size = {});
  Terminal(Terminal&& other) noexcept;
  Terminal& operator=(Terminal&& other) noexcept;
  ~Terminal();

  // Input. Each call queues one frame, and sends nothing.
  Terminal& key(std::string_view name);   // such as "q", "enter", "f5" or "ctrl+shift+left"
  Terminal& text(std::string_view utf8);  // a line end is the Enter key
  Terminal& bytes(std::string_view raw);
  Terminal& resize(Size size);
  Terminal& move_mouse(Position to, Modifiers modifiers = {});
  Terminal& press(Position at, Button button = Button::left, Modifiers modifiers = {});
  Terminal& release(Position at, Button button = Button::left, Modifiers modifiers = {});
  // Two frames: the press and the release. A wheel has no release.
  Terminal& click(Position at, Button button = Button::left, Modifiers modifiers = {});
  // Clicks the first cell of what find_text finds now. Throws if it finds nothing.
  Terminal& click_text(std::string_view text, Button button = Button::left, Modifiers modifiers = {});
  // What `queue_input` queues lands as one frame, in which mouse moves merge. A click's release starts another.
  Terminal& together(const std::function<void()>& queue_input);

  // Delivers one frame, empty if none is queued, and lets a step length pass. True once the program has exited.
  bool step();
  bool run_steps(int count);
  // Delivers every frame, then from one to `max_steps` empty ones, until the program stops drawing or exits.
  [[nodiscard]] Settled settle(int max_steps = default_max_steps);
  // As settle, but throws its error. Returns the steps taken.
  int run(int max_steps = default_max_steps);
  // Both deliver every frame first, and throw when the timeout, counted in step lengths, has passed.
  Position wait_for(std::string_view text, Duration timeout = default_timeout);
  int wait_for_exit(Duration timeout = default_timeout);
  // Delivers every frame, takes the recording's size, and steps through its input and its gaps.
  void replay(const Recording& recording);

  void set_step_length(Duration length);  // 16 ms at first
  [[nodiscard]] Duration step_length() const;
  [[nodiscard]] std::size_t queued_frames() const;

  // The state after the last step.
  [[nodiscard]] std::string view() const;           // every cell, with a middle dot for a blank one
  [[nodiscard]] std::string readable_view() const;  // with spaces, and without trailing blanks or blank rows
  [[nodiscard]] Size size() const;
  [[nodiscard]] Position cursor() const;
  [[nodiscard]] bool cursor_visible() const;
  [[nodiscard]] Cell cell(Position at) const;
  // The first match, row by row, that lies within one row.
  [[nodiscard]] std::optional<Position> find_text(std::string_view text) const;
  // 128 + N after signal N.
  [[nodiscard]] std::optional<int> exit_status() const;

  // Throws an Error with this message and the screen.
  [[noreturn]] void fail(std::string_view message) const;

 private:
  struct __attribute__((visibility("hidden"))) State;
  std::unique_ptr<State> state_;
};

}  // namespace cordon::terminal

#pragma GCC visibility pop
