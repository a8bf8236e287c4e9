// Rewrites a program's output into what libvterm reads as xterm would. Left alone, libvterm garbles a character that is
// split between two writes, writes out of bounds on a C1 control or a 17th parameter, and hangs on an early "repeat".
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cordon::terminal {

class OutputFilter {
 public:
  // `write` gets a short run of whole characters, or one whole sequence.
  explicit OutputFilter(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  void feed(std::string_view output);

 private:
  enum class State : std::uint8_t { text, escape, control_sequence, string };

  void take(char byte);
  void take_text(char byte);
  void take_escape(char byte);
  void take_parameter(char byte);
  void add_character(const std::string& character);
  void flush_text();
  void write_control_sequence(char final_byte);
  void write_attributes();

  std::function<void(std::string_view)> write_;
  State state_ = State::text;
  std::string text_;
  std::string character_;  // unfinished
  std::string last_character_;
  std::string sequence_;       // after its introducer
  std::optional<int> number_;  // not yet part of it
};

}  // namespace cordon::terminal
