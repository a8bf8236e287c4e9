// A child of the controller: an executor on this machine, or a launcher that starts one on another.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "isolation/descriptor.hpp"
#include "model/node.hpp"
#include "protocol/codec.hpp"

namespace cordon {

// How long a launcher may take to exit after `ask_to_end`.
inline constexpr std::chrono::seconds launcher_grace{3};

class ExecutorProcess {
 public:
  // Throws std::system_error.
  explicit ExecutorProcess(const Node& node);
  ExecutorProcess(const ExecutorProcess&) = delete;
  ExecutorProcess& operator=(const ExecutorProcess&) = delete;
  ~ExecutorProcess() { reap(); }

  // The controller's greeting. It holds the environment, so it waits for the executor's: a launcher may echo it.
  [[nodiscard]] Hello hello(std::size_t slot, std::size_t slots) const;
  // Passes over what a login script prints before the executor's first message.
  void feed(std::string_view bytes);
  // Throws ProtocolError.
  std::optional<Report> next_report() { return decoder_.next(); }

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool is_launcher() const { return !is_local_; }
  // A launcher gets SIGTERM, so that it can give back what it holds. An executor is killed.
  void ask_to_end() const;
  [[nodiscard]] bool has_ended() const;
  // Blocks until it has ended, or the deadline has passed.
  void await_end(std::chrono::steady_clock::time_point deadline) const;
  // Kills it if need be, and returns its wait status.
  int reap();
  // What a launcher printed besides messages, as ": text". May be empty.
  [[nodiscard]] std::string stray_output() const;

  Descriptor requests;
  Descriptor reports;

 private:
  bool is_local_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  Descriptor errors_;
  std::string noise_;
  bool has_spoken_;
  Decoder<Report> decoder_;
};

// "exited with status 255"
std::string describe_wait_status(int status);

}  // namespace cordon
