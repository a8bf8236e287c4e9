// One executor, asked one thing at a time, outside the event loop.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <stdexcept>

#include "isolation/descriptor.hpp"
#include "protocol/codec.hpp"

namespace cordon {

// Ends cordon with status 128 + signal.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

// Replaces a signal's handler for as long as it lives.
class SignalChange {
 public:
  SignalChange(int signal, void (*handler)(int));
  SignalChange(const SignalChange&) = delete;
  SignalChange& operator=(const SignalChange&) = delete;
  ~SignalChange();

 private:
  int signal_;
  struct sigaction before_ {};
};

class LoneExecutor {
 public:
  explicit LoneExecutor(const std::filesystem::path& executor);
  LoneExecutor(const LoneExecutor&) = delete;
  LoneExecutor& operator=(const LoneExecutor&) = delete;
  // Ends it, with whatever it runs.
  ~LoneExecutor();

  // Hands over each report up to Done. Throws ProtocolError, and Interrupted on SIGINT or SIGTERM.
  void ask(const Request& request, const std::function<void(Report)>& take);

 private:
  void send(const Request& request);
  Report receive();

  pid_t pid_ = 0;
  Descriptor requests_;
  Descriptor reports_;
  Descriptor signals_;
  sigset_t mask_before_{};
  Decoder<Report> decoder_;
  bool greeted_ = false;
};

}  // namespace cordon
