// The event loop: one executor process for each slot, signals, and a tick. Boost stays behind this file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "protocol/messages.hpp"

namespace cordon {

class PoolListener {
 public:
  virtual ~PoolListener() = default;
  virtual void on_start() = 0;
  // May throw ProtocolError, which costs the slot its executor.
  virtual void on_report(std::size_t slot, Report report) = 0;
  // The executor and all that it ran are gone. The slot's next request starts a new one.
  virtual void on_executor_lost(std::size_t slot, Ending ending, const std::string& why) = 0;
  // One that asks the run to end.
  virtual void on_signal(int signal) = 0;
  virtual void on_suspend() = 0;
  virtual void on_tick() = 0;
};

class ExecutorPool {
 public:
  ExecutorPool(std::filesystem::path executor, std::size_t slots);
  ~ExecutorPool();

  // Returns after `shut_down`, once every executor has gone. Throws when none can be started.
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

  // Since the pool was made, less the time spent suspended.
  [[nodiscard]] Duration now() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace cordon
