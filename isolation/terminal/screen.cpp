#include "screen.hpp"

#include <fmt/format.h>
#include <vterm.h>

#include <algorithm>
#include <array>

namespace cordon::terminal {
namespace {

constexpr std::uint32_t right_half = 0xffffffff;

VTermModifier to_vterm(Modifiers modifiers) { return static_cast<VTermModifier>(modifiers); }

Colour colour_of(const VTermColor& colour) {
  if ((colour.type & VTERM_COLOR_DEFAULT_MASK) != 0) return {};
  if (VTERM_COLOR_IS_INDEXED(&colour)) return Colour::indexed(colour.indexed.idx);
  return Colour::rgb(static_cast<std::uint32_t>(colour.rgb.red << 16 | colour.rgb.green << 8 | colour.rgb.blue));
}

}  // namespace

Screen::Screen(Size size) : vterm_(vterm_new(size.rows, size.columns)) {
  static const VTermScreenCallbacks callbacks{.settermprop = [](VTermProp property, VTermValue* value, void* self) {
    if (property == VTERM_PROP_CURSORVISIBLE) static_cast<Screen*>(self)->cursor_visible_ = value->boolean != 0;
    if (property == VTERM_PROP_MOUSE) static_cast<Screen*>(self)->reports_mouse_ = value->number != 0;
    return 1;
  }};
  vterm_set_utf8(vterm_, 1);
  vterm_output_set_callback(
      vterm_,
      [](const char* bytes, std::size_t count, void* input) { static_cast<std::string*>(input)->append(bytes, count); },
      &input_);
  VTermScreen* const screen = vterm_obtain_screen(vterm_);
  vterm_screen_set_callbacks(screen, &callbacks, this);
  vterm_screen_enable_altscreen(screen, 1);
  vterm_screen_reset(screen, 1);
  take_change();
}

Screen::~Screen() { vterm_free(vterm_); }

void Screen::write(std::string_view piece) {
  vterm_input_write(vterm_, piece.data(), piece.size());
  touched_ = true;
  // It was saved on a larger screen.
  if (const Position at = cursor(); at.row >= size().rows || at.column >= size().columns) place_cursor(at);
}

// libvterm brings it within the screen.
void Screen::place_cursor(Position at) {
  const std::string order = fmt::format("\x1b[{};{}H", std::max(at.row, 0) + 1, std::max(at.column, 0) + 1);
  vterm_input_write(vterm_, order.data(), order.size());
}

// Where libvterm would use its own "CSI u" form for a key that xterm sends as plain bytes, we follow xterm, which is
// what TERM promises.
void Screen::enter(const Key& key) {
  if (key.code == 0) return enter_character(key);
  const bool shifts_tab = key.code == VTERM_KEY_TAB && has(key.modifiers, Modifiers::shift);
  if (key.code <= VTERM_KEY_ESCAPE && !shifts_tab) {
    if (has(key.modifiers, Modifiers::alt)) input_ += '\x1b';
    if (key.code == VTERM_KEY_BACKSPACE && has(key.modifiers, Modifiers::ctrl)) return input_.push_back('\b');
    return vterm_keyboard_key(vterm_, static_cast<VTermKey>(key.code), VTERM_MOD_NONE);
  }
  vterm_keyboard_key(vterm_, static_cast<VTermKey>(key.code), to_vterm(key.modifiers));
}

void Screen::enter_character(const Key& key) {
  char ascii = key.character.front();
  if (has(key.modifiers, Modifiers::shift) && ascii >= 'a' && ascii <= 'z') ascii = static_cast<char>(ascii - 0x20);
  const bool is_ascii = key.character.size() == 1;
  if (is_ascii && has(key.modifiers, Modifiers::ctrl)) {
    const bool has_control_code = ascii == ' ' || (ascii >= '@' && ascii <= '_') || (ascii >= 'a' && ascii <= 'z');
    if (!has_control_code) {
      return vterm_keyboard_unichar(vterm_, static_cast<unsigned char>(ascii), to_vterm(key.modifiers));
    }
    ascii = static_cast<char>(ascii & 0x1f);
  }
  if (has(key.modifiers, Modifiers::alt)) input_ += '\x1b';
  input_ += is_ascii ? std::string(1, ascii) : key.character;
}

void Screen::enter(const MouseMove& move) {
  vterm_mouse_move(vterm_, move.to.row, move.to.column, to_vterm(move.modifiers));
}

void Screen::enter(const MouseButton& change) {
  enter(MouseMove{change.at, change.modifiers});
  const std::size_t before = input_.size();
  vterm_mouse_button(vterm_, static_cast<int>(change.button), change.pressed, to_vterm(change.modifiers));
  // libvterm 0.1 reports buttons even to a program that did not ask for them.
  if (!reports_mouse_) input_.resize(before);
}

// libvterm can leave the margins and the cursor outside a smaller screen. As in xterm, a resize clears the margins.
void Screen::enter(Size to) {
  if (to == size()) return;
  vterm_set_size(vterm_, to.rows, to.columns);
  const Position at = cursor();
  write("\x1b[r\x1b[s");
  place_cursor(at);
}

Size Screen::size() const {
  Size size;
  vterm_get_size(vterm_, &size.rows, &size.columns);
  return size;
}

Position Screen::cursor() const {
  VTermPos position{};
  vterm_state_get_cursorpos(vterm_obtain_state(vterm_), &position);
  return {position.row, position.col};
}

Cell Screen::cell(Position at) const {
  const VTermScreen* const screen = vterm_obtain_screen(vterm_);
  VTermScreenCell found{};
  vterm_screen_get_cell(screen, {at.row, at.column}, &found);
  std::string text = " ";
  if (found.chars[0] == right_half) {
    // The left half holds the colours, unless something narrow has been written over it.
    vterm_screen_get_cell(screen, {at.row, at.column - 1}, &found);
    if (found.chars[0] >= 0x1100 && found.chars[0] != right_half) text.clear();
  } else if (found.chars[0] != 0) {
    std::array<char, std::size_t{VTERM_MAX_CHARS_PER_CELL} * 6> utf8{};
    const VTermRect one_cell{at.row, at.row + 1, at.column, at.column + 1};
    text.assign(utf8.data(), vterm_screen_get_text(screen, utf8.data(), utf8.size(), one_cell));
  }
  return {.text = std::move(text),
          .foreground = colour_of(found.fg),
          .background = colour_of(found.bg),
          .bold = found.attrs.bold != 0,
          .italic = found.attrs.italic != 0,
          .underline = found.attrs.underline != 0,
          .reverse = found.attrs.reverse != 0};
}

// Many programs draw the same picture on every tick, so output alone proves nothing.
bool Screen::take_change() {
  if (!std::exchange(touched_, false)) return false;
  std::string appearance;
  const auto add = [&](auto... values) {
    (appearance.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  const Size whole = size();
  add(whole, cursor(), cursor_visible_);
  for (int row = 0; row < whole.rows; ++row) {
    for (int column = 0; column < whole.columns; ++column) {
      const Cell one = cell({row, column});
      appearance += one.text;
      add(one.foreground.kind, one.foreground.value, one.background.kind, one.background.value);
      add(one.bold, one.italic, one.underline, one.reverse);
    }
  }
  const std::size_t hash = std::hash<std::string>()(appearance);
  return std::exchange(last_appearance_, hash) != hash;
}

}  // namespace cordon::terminal
