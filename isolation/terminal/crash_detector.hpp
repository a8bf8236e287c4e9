// Decides whether the program on the terminal has crashed, and tells cordon.
#pragma once

#include <set>

#include "child.hpp"

namespace cordon::terminal {

class CrashDetector {
 public:
  // A signal that the test has typed ends the program in an ordinary way.
  void excuse(int signal) { typed_signals_.insert(signal); }
  // A sanitizer's report is longer than a screen, so it is taken from the output.
  void note_output(std::string_view output);

  // If the end was a crash, makes the test unresolved and returns what to throw. The program must not be reaped yet.
  [[nodiscard]] std::optional<Error> report(pid_t pid, Ending ending, std::string_view last_screen) const;

 private:
  [[nodiscard]] std::string sanitizer_report(pid_t pid) const;

  std::set<int> typed_signals_;
  std::string latest_output_;
};

}  // namespace cordon::terminal
