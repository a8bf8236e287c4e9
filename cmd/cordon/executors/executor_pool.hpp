// The event loop: one executor process for each slot, signals, and a tick. Asio stays behind this file.
#pragma once

#include <cstddef>

#include <memory>
#include <string>

#include "executors/node_health.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class PoolListener {
 public:
  virtual ~PoolListener() = default;
  virtual void on_start() = 0;
  // May throw ProtocolError, which costs the slot its executor.
  virtual void on_report(std::size_t slot, Report report) = 0;
  // The slot's latest requests had not begun, and get no answer.
  virtual void on_withdrawn(std::size_t slot, std::size_t count) = 0;
  virtual void on_executor_started(std::size_t slot, std::size_t node) = 0;
  // `why` is empty when it was told to quit.
  virtual void on_executor_stopped(std::size_t slot, std::size_t node, const std::string& why) = 0;
  // The executor that worked in the slot is gone, with all that it ran. It will be replaced.
  virtual void on_executor_lost(std::size_t slot, std::size_t node, Ending ending, const std::string& why) = 0;
  // Likewise, one that was set aside.
  virtual void on_holder_lost(std::size_t holder) = 0;
  // One of its slots, or all, will never have an executor.
  virtual void on_node_failed(std::size_t node, const std::string& why) = 0;
  // A slot on another machine may have become ready.
  virtual void on_ready() = 0;
  // One that asks the run to end.
  virtual void on_signal(int signal) = 0;
  virtual void on_suspend() = 0;
  virtual void on_tick() = 0;
};

class ExecutorPool {
 public:
  // The nodes are this machine alone, or only others. One of those is lost once it is silent for `node_timeout`.
  ExecutorPool(std::vector<Node> nodes, Duration node_timeout);
  ~ExecutorPool();

  // Returns after `shut_down`, once every executor has gone. Throws when none can be started on this machine.
  void run(PoolListener& listener);
  void send(std::size_t slot, const Request& request);
  // A place to set an executor aside, with the processes that it keeps, until `release`.
  std::size_t add_holder();
  void exchange(std::size_t slot, std::size_t holder);
  void release(std::size_t holder);
  // Calls PoolListener::on_tick early, once, when the descriptor can be read.
  void wake_on(int descriptor);
  // The slot's executor counts as lost if it says nothing for this long. Zero: wait for ever.
  void set_patience(std::size_t slot, Duration patience);
  void shut_down();

  [[nodiscard]] const NodeHealth& nodes() const;
  // Whether it may be sent work. On this machine the first request starts an executor; elsewhere one must answer.
  [[nodiscard]] bool is_ready(std::size_t slot) const;
  [[nodiscard]] bool has_executor(std::size_t slot) const;
  // Of the executor that is in the slot now, which a fixture may have brought.
  [[nodiscard]] std::size_t node_in(std::size_t slot) const;
  // The shortest seen. Zero on this machine.
  [[nodiscard]] Duration round_trip(std::size_t slot) const;

  // Since the pool was made, less the time spent suspended.
  [[nodiscard]] Duration now() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace cordon
