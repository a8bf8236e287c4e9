// The controller's event loop: the executors and their pipes, signals, and a tick. Asio stays behind this file.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "executors/executor_process.hpp"

namespace cordon {

inline constexpr std::chrono::milliseconds tick_interval{100};

struct Executor {
  Executor(const Node& node, std::size_t first_slot) : process(node), home(first_slot), slot(first_slot) {}

  ExecutorProcess process;
  std::size_t home;  // the slot that it was started for
  std::size_t slot;  // where it is now, which may be a holder
  bool has_greeted = false;
  bool is_connected = true;
  bool was_told_to_quit = false;
  bool lacked_room = false;  // it exited because the machine would not give it another process
  std::string why_dropped;   // if the controller gave up on it
  Duration silence{};        // counted in ticks, so that time in which the controller was held up does not count
};

class PoolListener {
 public:
  virtual ~PoolListener() = default;
  virtual void on_greeting(Executor& executor) = 0;
  // May throw ProtocolError, which drops the executor.
  virtual void on_report(Executor& executor, Report report) = 0;
  // Its slot is empty again. `why` is a phrase such as "exited with status 1".
  virtual void on_exit(Executor& executor, Ending ending, const std::string& why) = 0;
  // For a signal that asks the run to end.
  virtual void on_signal(int signal) = 0;
  // Just before Ctrl-Z stops the controller.
  virtual void on_suspend() = 0;
  virtual void on_tick() = 0;
  // See `wake_on`.
  virtual void on_wake() = 0;
};

// It only carries messages. When executors are started, and what follows from a loss, is up to its listener.
class ExecutorPool {
 public:
  ExecutorPool(std::size_t slots, PoolListener& listener);
  ~ExecutorPool();

  // Waits for one event and handles it. False once every executor has gone after `shut_down`.
  bool handle_event();
  // Tells every executor to quit.
  void shut_down();
  [[nodiscard]] bool is_shutting_down() const;

  // It is dropped unless it greets within `greeting_timeout`, where zero means for ever. Throws std::system_error.
  Executor& start(std::size_t slot, const Node& node, Duration greeting_timeout);
  // A request waits for the greeting of the slot's executor. With no executor, it is discarded.
  void send(std::size_t slot, const Request& request);
  // Ends the executor. `on_exit` follows.
  void drop(Executor& executor, std::string why);
  // The slot's executor is dropped if it says nothing of its request for this long. Zero: no limit.
  void set_reply_timeout(std::size_t slot, Duration timeout);

  // A holder is an extra slot that gets no jobs. An executor waits there with the processes that a fixture needs.
  std::size_t add_holder();
  void exchange(std::size_t slot, std::size_t holder);
  // Slots and holders together.
  [[nodiscard]] std::size_t size() const;
  // May be null.
  [[nodiscard]] Executor* in(std::size_t slot) const;

  // Calls `on_wake` once, when the descriptor can be read.
  void wake_on(int descriptor);
  // Since the pool was made, less the time spent suspended.
  [[nodiscard]] Duration now() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace cordon
