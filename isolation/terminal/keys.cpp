#include "keys.hpp"

#include <fmt/format.h>
#include <vterm_keycodes.h>

#include <array>

#include "utf8.hpp"

namespace cordon::terminal {
namespace {

template <typename T>
struct Named {
  std::string_view name;
  T value;
};

constexpr int function_keys = 12;

constexpr auto special_keys = std::to_array<Named<VTermKey>>({
    {"enter", VTERM_KEY_ENTER},
    {"tab", VTERM_KEY_TAB},
    {"backspace", VTERM_KEY_BACKSPACE},
    {"escape", VTERM_KEY_ESCAPE},
    {"up", VTERM_KEY_UP},
    {"down", VTERM_KEY_DOWN},
    {"left", VTERM_KEY_LEFT},
    {"right", VTERM_KEY_RIGHT},
    {"insert", VTERM_KEY_INS},
    {"delete", VTERM_KEY_DEL},
    {"home", VTERM_KEY_HOME},
    {"end", VTERM_KEY_END},
    {"page_up", VTERM_KEY_PAGEUP},
    {"page_down", VTERM_KEY_PAGEDOWN},
});

constexpr auto modifier_keys = std::to_array<Named<Modifiers>>({
    {"ctrl", Modifiers::ctrl},
    {"alt", Modifiers::alt},
    {"shift", Modifiers::shift},
});

constexpr auto buttons = std::to_array<Named<Button>>({
    {"left", Button::left},
    {"middle", Button::middle},
    {"right", Button::right},
    {"wheel_up", Button::wheel_up},
    {"wheel_down", Button::wheel_down},
});

// `others` starts the error's list of names.
auto look_up(const auto& table, std::string_view name, std::string_view kind, std::string others = {}) {
  for (const auto& entry : table) {
    if (entry.name == name) return entry.value;
    others.append(others.empty() ? "" : ", ").append(entry.name);
  }
  throw Error(fmt::format("there is no {} '{}'; use one of: {}", kind, name, others));
}

bool is_one_character(std::string_view text) {
  return !text.empty() && !continues_character(text.front()) && text.size() == character_length(text.front());
}

}  // namespace

Modifiers parse_modifiers(std::string_view names) {
  const std::size_t plus = names.find('+');
  const Modifiers first = look_up(modifier_keys, names.substr(0, plus), "modifier");
  return plus == std::string_view::npos ? first : first | parse_modifiers(names.substr(plus + 1));
}

Button parse_button(std::string_view name) { return look_up(buttons, name, "button"); }

Key parse_key(std::string_view name) {
  Key key;
  // A plus at the very end is the key itself.
  if (const std::size_t plus = name.substr(0, name.size() - 1).rfind('+'); plus != std::string_view::npos) {
    key.modifiers = parse_modifiers(name.substr(0, plus));
    name.remove_prefix(plus + 1);
  }
  if (name == "space") name = " ";
  if (is_one_character(name)) {
    key.character = name;
    return key;
  }
  for (int number = 1; number <= function_keys; ++number) {
    if (name == fmt::format("f{}", number)) key.code = VTERM_KEY_FUNCTION(number);
  }
  if (key.code == 0) key.code = look_up(special_keys, name, "key", "a single character, space, f1 to f12");
  return key;
}

}  // namespace cordon::terminal
