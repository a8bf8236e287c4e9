// The checks that every executor must pass, however it is launched.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "cordon/recovery.hpp"
#include "model/node.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// One executor's two pipes.
class Connection {
 public:
  virtual ~Connection() = default;
  virtual void send(const Request& request) = 0;
  virtual Report receive() = 0;
  // As if its process had died.
  virtual void kill() = 0;
};

using Connect = std::function<std::unique_ptr<Connection>()>;

Connect connect_through(const Node& node, Duration timeout);

// The work is the cases of `probe`, which is cordon-probe. `tell` gets each result as it comes. Throws Interrupted.
void check_executors(const Connect& connect, const std::filesystem::path& probe,
                     const std::function<void(const client::CheckResult&)>& tell);

}  // namespace cordon
