// One executor, asked one thing at a time, outside the event loop.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <stdexcept>

#include "run/executor_process.hpp"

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
  // With a patience, an executor that says nothing for that long has failed.
  explicit LoneExecutor(const Node& node, Duration patience = {});
  explicit LoneExecutor(const std::filesystem::path& executor) : LoneExecutor(Node{.command = {executor}}) {}
  LoneExecutor(const LoneExecutor&) = delete;
  LoneExecutor& operator=(const LoneExecutor&) = delete;
  // Ends it, with whatever it runs.
  ~LoneExecutor();

  // These throw ProtocolError, and Interrupted on SIGINT or SIGTERM.
  const Hello& greeting();
  void send(const Request& request);
  Report receive();
  // Hands over each report up to Done.
  void ask(const Request& request, const std::function<void(Report)>& take);

  // It gets no time to finish anything.
  void kill();

 private:
  void write(const Request& request);

  ExecutorProcess process_;
  bool is_local_;
  bool may_queue_;
  Duration patience_;
  Descriptor signals_;
  sigset_t mask_before_{};
  SignalChange broken_pipes_{SIGPIPE, SIG_IGN};
  std::optional<Hello> greeting_;
};

}  // namespace cordon
