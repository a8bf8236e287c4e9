// Takes a program through the steps of a [[terminal]] test.
#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdio>
#include <map>
#include <utility>

#include "protocol/calling.hpp"
#include "terminal/step.hpp"

namespace cordon::terminal {
namespace {

using Verb = Step::Verb;
using Steps = std::span<const Step>;

constexpr int unresolved_status = 99;
// For the last input to take effect. A program that never stops drawing is no fault by then.
constexpr int closing_steps = 60;

std::string bytes_of(const std::string& hex) {
  std::string bytes;
  for (std::size_t place = 0; place < hex.size(); place += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(place, 2), nullptr, 16));
  }
  return bytes;
}

std::string text_of(Position at) { return fmt::format("row {}, column {}", at.row, at.column); }

std::string text_of(Colour colour) {
  if (colour.kind == Colour::Kind::unset) return "default";
  return colour.kind == Colour::Kind::rgb ? fmt::format("#{:06x}", colour.value) : std::to_string(colour.value);
}

std::string attribute_of(const Cell& cell, const std::string& name) {
  if (name == "foreground") return text_of(cell.foreground);
  if (name == "background") return text_of(cell.background);
  const std::map<std::string, bool> flags{
      {"bold", cell.bold}, {"italic", cell.italic}, {"underline", cell.underline}, {"reverse", cell.reverse}};
  return flags.at(name) ? "true" : "false";
}

// Without trailing blanks or blank rows, as in a readable view.
std::vector<std::string> rows_of(std::string_view text) {
  std::vector<std::string> rows(1);
  for (const char byte : text) byte == '\n' ? void(rows.emplace_back()) : rows.back().push_back(byte);
  for (std::string& row : rows) row.erase(row.find_last_not_of(" \r") + 1);
  while (!rows.empty() && rows.back().empty()) rows.pop_back();
  return rows;
}

class Driver {
 public:
  Driver(const Program& program, Size size, std::map<std::string, Recording> recordings)
      : terminal_(program, size), recordings_(std::move(recordings)) {}

  void run(Steps steps) {
    try {
      place_ = steps.front().place;
      terminal_.step();
      while (!steps.empty()) take(steps);
      finish();
    } catch (const Error& error) {
      place_call(call::FailCheck{{.text = fmt::format("{}: {}", place_, error.what())}});
    }
  }

 private:
  void take(Steps& steps) {
    const Step& step = steps.front();
    const Steps members = steps.subspan(1, step.verb == Verb::together ? static_cast<std::size_t>(step.number) : 0);
    steps = steps.subspan(1 + members.size());
    place_ = step.place;
    if (step.verb >= Verb::expect) return check(step);
    if (step.verb >= Verb::step) return pass_time(step);
    send(step.verb == Verb::together ? members : Steps(&step, 1));
  }

  void send(Steps frame) {
    for (const Step& step : frame) {
      if (step.verb >= Verb::move && step.verb <= Verb::click && !step.text.empty()) look();
    }
    if (const auto status = terminal_.exit_status()) {
      terminal_.fail(fmt::format("the program exited with status {} before this input", *status));
    }
    holds_still_ = false;
    if (frame.front().verb == Verb::replay) return terminal_.replay(recordings_.at(frame.front().text));
    terminal_.together([&] {
      for (const Step& step : frame) queue(step);
    });
    while (terminal_.queued_frames() > 0) terminal_.step();
  }

  void queue(const Step& step) {
    place_ = step.place;
    if (step.verb == Verb::key) terminal_.key(step.text);
    if (step.verb == Verb::text) terminal_.text(step.text);
    if (step.verb == Verb::hex) terminal_.bytes(bytes_of(step.text));
    if (step.verb == Verb::resize) terminal_.resize(step.size);
    if (step.verb == Verb::move) terminal_.move_mouse(target_of(step), step.modifiers);
    if (step.verb == Verb::press) terminal_.press(target_of(step), step.button, step.modifiers);
    if (step.verb == Verb::release) terminal_.release(target_of(step), step.button, step.modifiers);
    if (step.verb == Verb::click) terminal_.click(target_of(step), step.button, step.modifiers);
  }

  void pass_time(const Step& step) {
    if (step.verb == Verb::step_length) return terminal_.set_step_length(step.time);
    holds_still_ = step.verb == Verb::step || step.verb == Verb::settle;
    if (step.verb == Verb::step) terminal_.run_steps(step.number);
    if (step.verb == Verb::settle) terminal_.run(step.number);
    if (step.verb == Verb::wait_for && step.is_regex) wait_for_match(step);
    if (step.verb == Verb::wait_for && !step.is_regex) terminal_.wait_for(step.text, step.time);
    if (step.verb != Verb::exit) return;
    const int status = terminal_.wait_for_exit(step.time);
    if (status != step.number) {
      terminal_.fail(fmt::format("the program exited with status {}, not {}", status, step.number));
    }
    exit_is_checked_ = true;
  }

  void check(const Step& step) {
    look();
    if (step.verb == Verb::screen) return check_screen(step.text);
    if (step.is_regex) return check_match(step);
    if (step.verb == Verb::expect_no) {
      const auto found = terminal_.find_text(step.text);
      if (found) terminal_.fail(fmt::format("\"{}\" is on the screen, at {}", step.text, text_of(*found)));
      return;
    }
    const Position at = target_of(step);
    if (step.verb == Verb::cursor && terminal_.cursor() != at) {
      terminal_.fail(fmt::format("the cursor is at {}, not at {}", text_of(terminal_.cursor()), text_of(at)));
    }
    if (step.verb != Verb::cell) return;
    if (const std::string value = attribute_of(terminal_.cell(at), step.attribute); value != step.value) {
      terminal_.fail(fmt::format("{} is {} at {}, not {}", step.attribute, value, text_of(at), step.value));
    }
  }

  [[nodiscard]] std::optional<std::size_t> row_matching(const RE2& regex) const {
    std::vector<std::string> rows = rows_of(terminal_.readable_view());
    rows.resize(static_cast<std::size_t>(terminal_.size().rows));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (RE2::PartialMatch(rows[row], regex)) return row;
    }
    return std::nullopt;
  }

  void check_match(const Step& step) const {
    const auto row = row_matching(step.text);
    if (step.verb == Verb::expect && !row) terminal_.fail(fmt::format("no row matches '{}'", step.text));
    if (step.verb == Verb::expect_no && row) terminal_.fail(fmt::format("row {} matches '{}'", *row, step.text));
  }

  void wait_for_match(const Step& step) {
    const RE2 regex(step.text);
    for (Duration waited{}; !row_matching(regex); waited += terminal_.step_length(), terminal_.step()) {
      if (const auto status = terminal_.exit_status())
        terminal_.fail(fmt::format("the program exited with status {} before a row matched '{}'", *status, step.text));
      if (waited >= step.time) {
        terminal_.fail(fmt::format("no row matched '{}' within {:g} s", step.text,
                                   std::chrono::duration<double>(step.time).count()));
      }
    }
  }

  void check_screen(std::string_view text) const {
    std::vector<std::string> expected = rows_of(text);
    std::vector<std::string> shown = rows_of(terminal_.readable_view());
    expected.resize(std::max(expected.size(), shown.size()));
    shown.resize(expected.size());
    for (std::size_t row = 0; row < shown.size(); ++row) {
      if (shown[row] == expected[row]) continue;
      terminal_.fail(fmt::format("row {} is \"{}\", not \"{}\"", row, shown[row], expected[row]));
    }
  }

  void look() {
    if (!std::exchange(holds_still_, true)) terminal_.run();
  }

  [[nodiscard]] Position target_of(const Step& step) const {
    if (step.text.empty()) return step.at;
    const auto found = terminal_.find_text(step.text);
    if (!found) terminal_.fail(fmt::format("\"{}\" is not on the screen", step.text));
    return *found;
  }

  void finish() {
    static_cast<void>(terminal_.settle(closing_steps));
    if (const int status = terminal_.exit_status().value_or(0); status != 0 && !exit_is_checked_) {
      terminal_.fail(fmt::format("the program exited with status {}, and no step expects that", status));
    }
  }

  Terminal terminal_;
  std::map<std::string, Recording> recordings_;
  std::string place_;
  bool holds_still_ = false;  // the next check sees the screen as it is, without settling first
  bool exit_is_checked_ = false;
};

int drive(std::span<const std::string> words) {
  try {
    Size size = take_step(words).size;
    std::vector<Step> steps;
    do steps.push_back(take_step(words));
    while (words.empty() || words.front() != end_of_steps);
    std::map<std::string, Recording> recordings;
    for (const Step& step : steps) {
      if (step.verb != Verb::replay) continue;
      const Recording& recording = recordings[step.text] = Recording::load(step.text);
      if (size.rows == 0) size = recording.size;
    }
    Driver driver({{words.begin() + 1, words.end()}}, size.rows == 0 ? Size{} : size, std::move(recordings));
    driver.run(steps);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return unresolved_status;
  }
}

}  // namespace
}  // namespace cordon::terminal

int main(int count, char** arguments) {
  return cordon::terminal::drive(std::vector<std::string>(arguments + 1, arguments + count));
}
