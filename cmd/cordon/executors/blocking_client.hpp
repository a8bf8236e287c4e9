// Talks to one executor outside the event loop, and waits for each reply.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>

#include "base/signals.hpp"
#include "executors/executor_process.hpp"

namespace cordon {

class BlockingClient {
 public:
  // An executor that says nothing for `timeout` has failed. Zero: no limit.
  explicit BlockingClient(const Node& node, Duration timeout = {});
  explicit BlockingClient(const std::filesystem::path& executor) : BlockingClient(Node{.command = {executor}}) {}
  BlockingClient(const BlockingClient&) = delete;
  BlockingClient& operator=(const BlockingClient&) = delete;
  // Ends it, with whatever it runs.
  ~BlockingClient();

  // These throw ProtocolError, and Interrupted on SIGINT or SIGTERM.
  const Hello& greeting();
  void send(const Request& request);
  Report receive();
  // Hands over each report up to Answered.
  void ask(const Request& request, const std::function<void(Report)>& take);

  // It gets no time to finish anything.
  void kill();

 private:
  void write(const Request& request);

  ExecutorProcess process_;
  bool is_local_;
  bool may_queue_;
  Duration timeout_;
  Descriptor signals_;
  sigset_t mask_before_{};
  SignalChange broken_pipes_{SIGPIPE, SIG_IGN};
  std::optional<Hello> greeting_;
};

}  // namespace cordon
