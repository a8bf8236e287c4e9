// A pseudo-terminal, seen from the harness. Only `wait` blocks.
#pragma once

#include "system.hpp"

namespace cordon::terminal {

class PseudoTerminal {
 public:
  explicit PseudoTerminal(Size size);

  // The path of the program's side.
  [[nodiscard]] const std::string& device() const { return device_; }
  void resize(Size size);

  // What does not fit goes out with a later call.
  void write(std::string_view input);
  // Some of the output. Empty only if there is none, even on its way through the kernel.
  std::string read();
  // Until there is output, or room for input that is held back.
  void wait(Duration longest) const;

  [[nodiscard]] bool has_unread_input() const;
  // Whether a process is blocked in read(). One that waits in poll() is not seen.
  [[nodiscard]] bool has_reader() const;
  // The signals that these bytes stand for, such as SIGINT for Ctrl-C.
  [[nodiscard]] std::vector<int> signals_in(std::string_view input) const;

 private:
  Descriptor master_;
  std::string device_;
  Descriptor slave_;
  std::string unsent_;
};

}  // namespace cordon::terminal
