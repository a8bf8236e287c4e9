// How the runner reaches executors, whether they are on this machine or on others.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "model/events.hpp"
#include "model/process_facts.hpp"
#include "schedule/fixtures.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

// A job that has been sent, with its reply so far.
struct PendingJob {
  GrantedJob granted;
  JobReply reply{std::max<std::size_t>(granted.job.cases.size(), 1)};
  std::uint64_t number = 0;        // of its request
  std::uint64_t reports = 0;       // that have come for it
  std::uint32_t pings_before = 0;  // that its executor had been sent before it
  Duration reply_timeout{};
  Duration started{};
  std::map<std::size_t, Duration> case_starts;  // by place, for a case that followed another in its process

  [[nodiscard]] bool is_answered() const {
    return granted.job.purpose == Job::Purpose::list ? reply.recognised.has_value() : reply.ended;
  }
};

// Each job that is sent comes back exactly once: through `on_finished`, `on_withdrawn` or `on_lost`.
class DispatchListener {
 public:
  virtual ~DispatchListener() = default;

  // False once the run is stopping, except for a fixture's cleanup.
  [[nodiscard]] virtual bool may_run(const Job& job) const = 0;

  // The job is now the first in the slot's queue.
  virtual void on_job_started(std::size_t slot, const PendingJob& pending) = 0;
  // Its process has gone on to the case at that place of the reply.
  virtual void on_case_started(std::size_t slot, const PendingJob& pending, std::uint32_t place) = 0;
  // Its reply is complete. The slot still has the executor that ran it, for `move_files`.
  virtual void on_reply(std::size_t slot, PendingJob& pending) = 0;
  // Follows `on_reply`, once the slot may be sent another job.
  virtual void on_finished(std::size_t slot, GrantedJob granted) = 0;
  // The job was queued, and did not begin.
  virtual void on_withdrawn(std::size_t slot, const GrantedJob& granted) = 0;
  // The job's executor was lost, and the job should start over on another.
  virtual void on_lost(std::size_t slot, GrantedJob granted) = 0;
  // A slot may be able to take a job now.
  virtual void on_vacancy() = 0;
  virtual void on_signal(int signal) = 0;
  virtual void on_tick() = 0;

  virtual void announce(const Event& event) = 0;
  // For the console and the reports.
  virtual void add_notice(std::string text) = 0;
};

class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  // Waits for one event, and tells the listener what follows from it. False once `shut_down` is complete.
  virtual bool handle_event() = 0;
  // Since the run began, less the time spent suspended.
  [[nodiscard]] virtual Duration now() const = 0;
  // Calls `on_vacancy` once, when the descriptor can be read.
  virtual void wake_on(int descriptor) = 0;

  // The running job, and those that wait behind it.
  [[nodiscard]] virtual std::size_t queue_length(std::size_t slot) const = 0;
  [[nodiscard]] virtual std::size_t busy_slots() const = 0;
  // Which jobs an idle slot can run now. Nothing when it can run none.
  [[nodiscard]] virtual std::optional<JobFilter> vacancy(std::size_t slot) const = 0;
  // Which jobs may be queued behind those of a busy slot. Nothing when its queue is long enough.
  [[nodiscard]] virtual std::optional<JobFilter> room_in_queue(std::size_t slot) const = 0;
  // For a run in which no job can start: whether more executors may yet come, and if not, what failed.
  [[nodiscard]] virtual bool awaits_executors() const = 0;
  [[nodiscard]] virtual std::optional<std::string> outage() const = 0;

  // The request is a List or a Run.
  virtual void send(std::size_t slot, GrantedJob granted, Request request) = 0;
  virtual void move_files(std::size_t slot, MoveFiles files) = 0;
  // Lets go of an executor that was kept for a fixture.
  virtual void release(std::size_t holder) = 0;
  // Asks the running jobs to end, but for those that still `may_run`.
  virtual void cancel(int signal) = 0;
  virtual void kill_all() = 0;
  virtual void shut_down() = 0;
};

// The parts of a run that its dispatcher works with.
struct DispatchContext {
  std::span<const Entry> entries;
  const RunOptions& options;
  FixtureTracker& fixtures;
  DispatchListener& listener;
};

// The local one, or the remote one if the options name other machines.
std::unique_ptr<Dispatcher> make_dispatcher(const DispatchContext& context);

}  // namespace cordon
