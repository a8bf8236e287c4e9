// What the local and the remote dispatcher share: sending jobs to a pool of executors, and collecting the replies.
#pragma once

#include "dispatch/dispatcher.hpp"
#include "dispatch/slot_queues.hpp"
#include "executors/executor_pool.hpp"

namespace cordon {

class PoolDispatcher : public Dispatcher, protected PoolListener, protected DispatchContext {
 public:
  explicit PoolDispatcher(const DispatchContext& context) : DispatchContext(context) {}

  bool handle_event() override { return pool.handle_event(); }
  [[nodiscard]] Duration now() const override { return pool.now(); }
  void wake_on(int descriptor) override { pool.wake_on(descriptor); }
  [[nodiscard]] std::size_t queue_length(std::size_t slot) const override { return queues.length(slot); }
  [[nodiscard]] std::size_t busy_slots() const override { return queues.busy(); }
  void send(std::size_t slot, GrantedJob granted, Request request) override;
  void release(std::size_t holder) override { pool.send(holder, Control{Control::Action::quit}); }
  void cancel(int signal) override;
  void kill_all() override;
  void shut_down() override { pool.shut_down(); }

 protected:
  void on_report(Executor& executor, Report report) override;
  void on_signal(int signal) override { listener.on_signal(signal); }
  void on_suspend() override { listener.announce(event::Suspending{}); }
  void on_wake() override { listener.on_vacancy(); }

  // Puts the right executor in the slot, just before the job's request is sent. It may change the request.
  virtual void prepare(std::size_t slot, PendingJob& pending, Request& request) = 0;
  // Sees a complete reply before the listener does.
  virtual void review(std::size_t slot, PendingJob& pending) = 0;
  // After a job, moves the slot's executor to a holder if a fixture needs it.
  virtual void return_executor(std::size_t slot, std::size_t entry, bool keeps_processes);

  // Ends the slot's running job, because its executor is gone. `what` is as in "executor exited with status 1".
  void fail_running_job(std::size_t slot, Ending ending, const std::string& what);
  // Gives that job back instead, to start over on another executor.
  void hand_back_running_job(std::size_t slot);
  // Gives back the latest jobs of the slot's queue, which have not begun.
  void take_back(std::size_t slot, std::size_t count);
  // For a job that ran without its fixture. False if it was cut short anyway, and its reply stays.
  static bool discard_reply(JobReply& reply, std::string why);
  static Supervision& supervision_of(Request& request);
  [[nodiscard]] Sandbox sandbox_for(const Job& job) const;

  ExecutorPool pool{options.slots, *this};
  SlotQueues queues{options.slots};

 private:
  void start_first(std::size_t slot);
  void finish_first(std::size_t slot);

  std::uint64_t requests_sent_ = 0;
  bool is_cancelling_ = false;
  bool is_killing_ = false;
};

}  // namespace cordon
