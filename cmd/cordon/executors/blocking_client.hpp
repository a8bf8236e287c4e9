// One executor, asked one thing at a time, outside the event loop.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>

#include "base/signals.hpp"
#include "executors/executor_process.hpp"

namespace cordon {

class BlockingClient {
 public:
  // With a patience, an executor that says nothing for that long has failed.
  explicit BlockingClient(const Node& node, Duration patience = {});
  explicit BlockingClient(const std::filesystem::path& executor) : BlockingClient(Node{.command = {executor}}) {}
  BlockingClient(const BlockingClient&) = delete;
  BlockingClient& operator=(const BlockingClient&) = delete;
  // Ends it, with whatever it runs.
  ~BlockingClient();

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
