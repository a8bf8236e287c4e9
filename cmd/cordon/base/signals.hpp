// Signals that reach the controller outside its event loop.
#pragma once

#include <csignal>
#include <stdexcept>

namespace cordon {

// Ends cordon with status 128 + signal.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

// Replaces a signal's handler for as long as it lives.
class SignalChange {
 public:
  SignalChange(int signal, void (*handler)(int)) : signal_(signal) {
    struct sigaction action {};
    action.sa_handler = handler;
    sigaction(signal, &action, &before_);
  }
  SignalChange(const SignalChange&) = delete;
  SignalChange& operator=(const SignalChange&) = delete;
  ~SignalChange() { sigaction(signal_, &before_, nullptr); }

 private:
  int signal_;
  struct sigaction before_ {};
};

}  // namespace cordon
