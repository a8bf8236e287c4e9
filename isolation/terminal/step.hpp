// One step of a [[terminal]] test, and the words that carry it from the controller to the driver.
#pragma once

#include <cordon/terminal.hpp>
#include <span>

namespace cordon::terminal {

struct Step {
  enum class Verb : std::uint8_t {
    // Input.
    key,
    text,
    hex,
    resize,
    move,
    press,
    release,
    click,
    together,
    replay,
    // Time.
    step,
    step_length,
    settle,
    wait_for,
    exit,
    // Checks.
    expect,
    expect_no,
    screen,
    cursor,
    cell,
  };

  Verb verb = Verb::key;
  std::string place;  // such as "cordon.toml:12"
  std::string text;   // where a position is wanted, text to look for in place of `at`
  std::string attribute;
  std::string value;  // of the attribute
  Position at;
  Size size;
  Button button = Button::left;
  Modifiers modifiers = Modifiers::none;
  int number = 0;  // a count of steps or of members that follow, or an exit status
  Duration time{};
  bool is_regex = false;  // `text` is
};

// The driver's arguments are a resize to the first size, the steps, this word, and the program's command.
inline constexpr std::string_view end_of_steps = "--";

// Calls `visit` with each field.
void for_each_field(auto& step, auto visit) {
  [&](auto&... fields) { (visit(fields), ...); }(step.verb, step.place, step.text, step.attribute, step.value,
                                                 step.at.row, step.at.column, step.size.columns, step.size.rows,
                                                 step.button, step.modifiers, step.number, step.time, step.is_regex);
}

inline void append_words(const Step& step, std::vector<std::string>& words) {
  for_each_field(step, [&]<typename T>(const T& field) {
    if constexpr (std::is_same_v<T, std::string>) {
      words.push_back(field);
    } else if constexpr (std::is_same_v<T, Duration>) {
      words.push_back(std::to_string(field.count()));
    } else {
      words.push_back(std::to_string(static_cast<int>(field)));
    }
  });
}

inline Step take_step(std::span<const std::string>& words) {
  Step step;
  for_each_field(step, [&]<typename T>(T& field) {
    if (words.empty()) throw Error("a step is cut short");
    if constexpr (std::is_same_v<T, std::string>) {
      field = words.front();
    } else {
      field = static_cast<T>(std::stoll(words.front()));
    }
    words = words.subspan(1);
  });
  return step;
}

}  // namespace cordon::terminal
