// A dispatcher with no executors. A test's script says what becomes of each job, and in which order.
#pragma once

#include <csignal>
#include <functional>
#include <stdexcept>

#include "dispatch/slot_queues.hpp"
#include "executors/reply_collector.hpp"

namespace cordon {

enum class Fate : std::uint8_t { passes, fails, crashes };

class ScriptedDispatcher final : public Dispatcher {
 public:
  struct Script {
    // Is called for each event while a job is pending, and should call one of the methods below. Without it, the
    // first busy slot replies.
    std::function<void(ScriptedDispatcher&)> step;
    std::function<Fate(const std::string& name)> fate = [](const std::string&) { return Fate::passes; };
    std::size_t longest_queue = 1;
    std::vector<std::string> started;  // filled in: every case that began, in order
  };

  ScriptedDispatcher(const DispatchContext& context, Script& script)
      : listener(context.listener), script_(script), queues_(context.options.slots), slots_(context.options.slots) {}

  // A program's arguments are the names of its cases.
  void reply(std::size_t slot) {
    JobReply& reply = queues_.first(slot).reply;
    const Request& request = slots_[slot].requests.front();
    if (slots_[slot].is_cancelled) {
      reply.facts.cases.front().started = true;
      reply.facts.latest = 0;
      cut_off(reply, Ending::cancelled, "cancelled");
    } else if (const auto* const list = std::get_if<List>(&request)) {
      for (const std::string& name : list->program.arguments) reply.listed.push_back({{name}});
      reply.recognised = {Recognised::Result::listed, "scripted"};
    } else {
      run_cases(std::get<Run>(request), reply);
    }
    finish(slot);
  }

  // As on this machine: the job has had its attempt.
  void lose_job(std::size_t slot) {
    withdraw(slot);
    cut_off(queues_.first(slot).reply, Ending::executor_lost, "its executor was lost");
    finish(slot);
  }

  // As on another machine: the job starts over.
  void fail_over(std::size_t slot) {
    const Job& job = queues_.first(slot).granted.job;
    if (!listener.may_run(job) || job.runs_alone()) return lose_job(slot);
    withdraw(slot);
    slots_[slot] = {};
    listener.on_lost(slot, queues_.take_first(slot).granted);
    listener.on_vacancy();
  }

  // All but the running job come back.
  void withdraw(std::size_t slot) {
    for (; queues_.length(slot) > 1; slots_[slot].requests.pop_back())
      listener.on_withdrawn(slot, queues_.take_last(slot));
  }

  // From now on, no slot has an executor.
  void go_down() { is_down_ = true; }

  [[nodiscard]] std::vector<std::size_t> busy() const {
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (queues_.length(slot) > 0) slots.push_back(slot);
    }
    return slots;
  }

  // The first case of the slot's running job. Empty for a listing.
  [[nodiscard]] std::string running(std::size_t slot) const {
    const auto* const run = std::get_if<Run>(&slots_[slot].requests.front());
    return run != nullptr ? run->cases.front().name : "";
  }

  DispatchListener& listener;

 private:
  struct Slot {
    std::deque<Request> requests;
    bool is_cancelled = false;
  };

  bool handle_event() override {
    if (queues_.busy() == 0 && !is_shut_down_) throw std::logic_error("the run waits, but no job is pending");
    if (queues_.busy() == 0) return false;
    script_.step ? script_.step(*this) : reply(busy().front());
    return true;
  }

  void run_cases(const Run& run, JobReply& reply) {
    ProcessEnded end{.progress = Progress::done};
    for (std::uint32_t index = 0; index < run.cases.size() && end.ending == Ending::exited; ++index) {
      collect_report(reply, CaseStarted{index});
      const Fate fate = script_.fate(script_.started.emplace_back(run.cases[index].name));
      if (fate == Fate::crashes) {
        end = {.ending = Ending::crashed, .progress = Progress::before_done, .detail = "SIGSEGV", .signal = SIGSEGV};
        continue;
      }
      if (fate == Fate::fails) collect_report(reply, CaseFailed{index, {.text = "a.cpp:1: wrong"}});
      collect_report(reply, CaseEnded{index, fate == Fate::fails ? Outcome::failed : Outcome::passed});
      end.exit_status |= fate == Fate::fails ? 1 : 0;
    }
    end.clean_status = end.ending == Ending::exited && end.exit_status == 0;
    end.aids = Aids::of(Aid::preload);  // so that a failure gets its second opinion
    collect_report(reply, std::move(end));
  }

  void finish(std::size_t slot) {
    PendingJob pending = queues_.take_first(slot);
    slots_[slot].requests.pop_front();
    slots_[slot].is_cancelled &= queues_.length(slot) > 0;
    listener.on_reply(slot, pending);
    if (queues_.length(slot) > 0) listener.on_job_started(slot, queues_.first(slot));
    listener.on_finished(slot, std::move(pending.granted));
  }

  void send(std::size_t slot, GrantedJob granted, Request request) override {
    const PendingJob& pending = queues_.add(slot, std::move(granted));
    slots_[slot].requests.push_back(std::move(request));
    if (queues_.length(slot) == 1) listener.on_job_started(slot, pending);
  }

  void cancel(int /*signal*/) override {
    for (const std::size_t slot : busy())
      slots_[slot].is_cancelled = !listener.may_run(queues_.first(slot).granted.job);
  }

  [[nodiscard]] std::optional<JobFilter> vacancy(std::size_t /*slot*/) const override {
    return is_down_ ? std::nullopt : std::optional(JobFilter());
  }

  [[nodiscard]] std::optional<JobFilter> room_in_queue(std::size_t slot) const override {
    const JobFilter is_plain = [](const Job& job) { return job.purpose != Job::Purpose::check; };
    const bool has_room = queues_.length(slot) < script_.longest_queue && is_plain(queues_.first(slot).granted.job);
    return has_room ? std::optional(is_plain) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> outage() const override {
    return is_down_ ? std::optional<std::string>("the node is down") : std::nullopt;
  }

  [[nodiscard]] bool awaits_executors() const override { return false; }
  [[nodiscard]] Duration now() const override { return {}; }
  [[nodiscard]] std::size_t queue_length(std::size_t slot) const override { return queues_.length(slot); }
  [[nodiscard]] std::size_t busy_slots() const override { return queues_.busy(); }
  void kill_all() override { cancel(SIGKILL); }
  void shut_down() override { is_shut_down_ = true; }
  // These concern real executors.
  void wake_on(int /*descriptor*/) override {}
  void move_files(std::size_t /*slot*/, MoveFiles /*files*/) override {}
  void release(std::size_t /*holder*/) override {}

  Script& script_;
  SlotQueues queues_;
  std::vector<Slot> slots_;
  bool is_down_ = false;
  bool is_shut_down_ = false;
};

}  // namespace cordon
