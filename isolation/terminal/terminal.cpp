#include <fmt/format.h>

#include "guest.hpp"
#include "sizes.hpp"
#include "view.hpp"

namespace cordon::terminal {
namespace {

std::string impossible(Size size) {
  return fmt::format("cannot have {} columns and {} rows: {}", size.columns, size.rows, possible_sizes);
}

Size possible(Size size) { return is_possible(size) ? size : throw Error(impossible(size)); }

Position within(Size size, Position at, const Terminal& terminal) {
  if (at.row >= 0 && at.row < size.rows && at.column >= 0 && at.column < size.columns) return at;
  terminal.fail(fmt::format("row {}, column {} is outside a screen of {} rows and {} columns, which count from 0",
                            at.row, at.column, size.rows, size.columns));
}

double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

struct Terminal::State {
  State(auto&& what, Size size)
      : screen(possible(size)), guest(make_guest(std::forward<decltype(what)>(what), screen)), queued_size(size) {}

  Screen screen;
  std::unique_ptr<Guest> guest;
  FrameQueue queue;
  Size queued_size;  // once every frame is delivered
  Duration step_length = std::chrono::milliseconds(16);
  bool started = false;
  // How the last step left the program.
  Rest rest = Rest::idle;
  bool drew = false;
};

Terminal::Terminal(const Program& program, Size size) : state_(std::make_unique<State>(program, size)) {}
Terminal::Terminal(App app, Size size) : state_(std::make_unique<State>(std::move(app), size)) {}
Terminal::Terminal(Terminal&& other) noexcept = default;
Terminal& Terminal::operator=(Terminal&& other) noexcept = default;
Terminal::~Terminal() = default;

Terminal& Terminal::key(std::string_view name) {
  state_->queue.add(parse_key(name));
  return *this;
}

Terminal& Terminal::text(std::string_view utf8) {
  return together([&] {
    for (std::size_t end = 0; (end = utf8.find('\n')) != std::string_view::npos; utf8.remove_prefix(end + 1)) {
      const std::string_view line = utf8.substr(0, end);
      bytes(line.substr(0, line.ends_with('\r') ? end - 1 : end)).key("enter");
    }
    bytes(utf8);
  });
}

Terminal& Terminal::bytes(std::string_view raw) {
  state_->queue.add(std::string(raw));
  return *this;
}

Terminal& Terminal::resize(Size size) {
  if (!is_possible(size)) fail(impossible(size));
  state_->queue.add(state_->queued_size = size);
  return *this;
}

Terminal& Terminal::move_mouse(Position to, Modifiers modifiers) {
  state_->queue.add(MouseMove{within(state_->queued_size, to, *this), modifiers});
  return *this;
}

Terminal& Terminal::press(Position at, Button button, Modifiers modifiers) {
  state_->queue.add(MouseButton{within(state_->queued_size, at, *this), button, modifiers, true});
  return *this;
}

Terminal& Terminal::release(Position at, Button button, Modifiers modifiers) {
  if (button == Button::wheel_up || button == Button::wheel_down) return *this;
  state_->queue.add(MouseButton{within(state_->queued_size, at, *this), button, modifiers, false});
  return *this;
}

Terminal& Terminal::click(Position at, Button button, Modifiers modifiers) {
  press(at, button, modifiers);
  if (button == Button::wheel_up || button == Button::wheel_down) return *this;
  state_->queue.end_frame();
  return release(at, button, modifiers);
}

Terminal& Terminal::click_text(std::string_view text, Button button, Modifiers modifiers) {
  const auto found = find_text(text);
  if (!found) fail(fmt::format("cannot click \"{}\": it is not on the screen", text));
  return click(*found, button, modifiers);
}

Terminal& Terminal::together(const std::function<void()>& queue_input) {
  const auto end_group = [](FrameQueue* queue) { queue->end_group(); };
  const std::unique_ptr<FrameQueue, decltype(end_group)> group(&state_->queue, end_group);
  group->begin_group();
  queue_input();
  return *this;
}

bool Terminal::step() {
  State& state = *state_;
  if (!std::exchange(state.started, true)) state.guest->await_start();
  const Frame frame = state.queue.take();
  if (exit_status()) return true;
  state.screen.take_change();
  for (const Input& input : frame) {
    std::visit([&](const auto& one) { state.screen.enter(one); }, input);
    if (const Size* const size = std::get_if<Size>(&input)) state.guest->resize(*size);
  }
  state.rest = state.guest->advance(state.step_length);
  state.drew = state.screen.take_change();
  return exit_status().has_value();
}

bool Terminal::run_steps(int count) {
  for (; count > 0; --count) step();
  return exit_status().has_value();
}

Settled Terminal::settle(int max_steps) {
  int steps = 0;
  for (; queued_frames() > 0; step()) steps += exit_status() ? 0 : 1;
  for (int empty_frames = 0; !exit_status(); ++empty_frames, ++steps) {
    if (empty_frames > 0 && !state_->drew && state_->rest == Rest::idle) break;
    if (empty_frames > 0 && empty_frames >= max_steps) {
      const char* const why = state_->drew                    ? "is still drawing"
                              : state_->rest == Rest::running ? "is still running"
                                                              : "has not read its input";
      return {steps, with_screen(fmt::format("the program {} after {} steps", why, steps), readable_view())};
    }
    step();
  }
  return {steps};
}

int Terminal::run(int max_steps) {
  const Settled settled = settle(max_steps);
  return settled ? settled.steps : throw Error(settled.error);
}

Position Terminal::wait_for(std::string_view text, Duration timeout) {
  while (queued_frames() > 0) step();
  for (Duration waited{};; waited += step_length(), step()) {
    if (const auto found = find_text(text)) return *found;
    if (exit_status())
      fail(fmt::format("the program exited with status {} before \"{}\" appeared", *exit_status(), text));
    if (waited >= timeout) fail(fmt::format("\"{}\" did not appear within {:g} s", text, seconds(timeout)));
  }
}

int Terminal::wait_for_exit(Duration timeout) {
  while (queued_frames() > 0) step();
  for (Duration waited{}; !exit_status(); waited += step_length(), step()) {
    if (waited >= timeout) fail(fmt::format("the program did not exit within {:g} s", seconds(timeout)));
  }
  return *exit_status();
}

void Terminal::replay(const Recording& recording) {
  if (recording.size != state_->queued_size) resize(recording.size);
  while (queued_frames() > 0) step();
  auto next = recording.events.begin();
  for (Duration step_end = step_length(); next != recording.events.end(); step_end += step_length()) {
    together([&] {
      for (; next != recording.events.end() && next->time < step_end; ++next) {
        next->resize ? resize(*next->resize) : bytes(next->bytes);
      }
    });
    if (step()) return;
  }
}

void Terminal::set_step_length(Duration length) {
  if (length <= Duration::zero()) fail("a step length must be more than zero");
  state_->step_length = length;
}

Duration Terminal::step_length() const { return state_->step_length; }
std::size_t Terminal::queued_frames() const { return state_->queue.size(); }
std::string Terminal::view() const { return view_of(state_->screen); }
std::string Terminal::readable_view() const { return readable_view_of(state_->screen); }
Size Terminal::size() const { return state_->screen.size(); }
Position Terminal::cursor() const { return state_->screen.cursor(); }
bool Terminal::cursor_visible() const { return state_->screen.cursor_visible(); }
Cell Terminal::cell(Position at) const { return state_->screen.cell(within(size(), at, *this)); }
std::optional<int> Terminal::exit_status() const { return state_->guest->exit_status(); }

std::optional<Position> Terminal::find_text(std::string_view text) const {
  if (text.empty()) fail("cannot look for empty text");
  return find_on(state_->screen, text);
}

void Terminal::fail(std::string_view message) const { throw Error(with_screen(message, readable_view())); }

}  // namespace cordon::terminal
