// Runs jobs on this machine. A slot's first job starts its executor, and a lost executor costs its job the attempt.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/append.hpp"
#include "dispatch/pipelining.hpp"
#include "dispatch/pool_dispatcher.hpp"
#include "dispatch/remote/remote_dispatcher.hpp"
#include "isolation/scratch.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

class LocalDispatcher final : public PoolDispatcher {
 public:
  using PoolDispatcher::PoolDispatcher;

  bool handle_event() override {
    if (stranded_.empty()) return PoolDispatcher::handle_event();
    for (const std::size_t slot : std::exchange(stranded_, {})) hand_back_running_job(slot);
    listener.on_vacancy();
    return true;
  }

  [[nodiscard]] std::optional<JobFilter> vacancy(std::size_t slot) const override {
    return closed_slots_.contains(slot) ? std::nullopt : std::optional(JobFilter());
  }
  // Only a job of the same entry may follow, so the slot comes free as soon as anything else is that entry's next.
  [[nodiscard]] std::optional<JobFilter> room_in_queue(std::size_t slot) const override {
    const Job& running = queues.first(slot).granted.job;
    const auto may_queue = [this, entry = running.entry](const Job& job) {
      return job.entry == entry && may_share_grant(job, entries[entry], options.slots) &&
             sandbox_for(job).kind == Sandbox::Kind::none;
    };
    if (!streaks_[slot].is_long_for(running.entry) || queues.length(slot) > 1 || pool.in(slot) == nullptr ||
        withdrawing_.contains(pool.in(slot)) || !may_queue(running)) {
      return std::nullopt;
    }
    return may_queue;
  }
  [[nodiscard]] bool awaits_executors() const override { return false; }
  [[nodiscard]] std::optional<std::string> outage() const override { return std::nullopt; }

  void move_files(std::size_t /*slot*/, MoveFiles files) override {
    if (!std::filesystem::path(files.kept).filename().string().starts_with("kept-")) return;
    if (files.place.empty()) return remove_tree(files.kept);
    if (const std::error_code error = move_tree(files.kept, files.place))
      listener.add_notice(fmt::format("the files in {} are incomplete: {}", files.place, error.message()));
  }

 private:
  // False if the machine has no room for it, while another slot may still have.
  bool start_executor(std::size_t slot) {
    Node node{.command = {options.executor}};
    append(node.command, options.executor_arguments);
    try {
      pool.start(slot, node, 20s);
      return true;
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      const bool lacks_room = code == EMFILE || code == ENFILE || code == EAGAIN || code == ENOMEM;
      if (!lacks_room || closed_slots_.size() + 1 == options.slots) throw;
      why_no_room_ = error.what();
      return false;
    }
  }

  // The run goes on without it.
  void close_slot(std::size_t slot) {
    if (closed_slots_.empty()) {
      listener.add_notice(fmt::format("there is no room for another executor, so fewer than {} jobs run at once ({})",
                                      options.slots, why_no_room_));
    }
    closed_slots_.insert(slot);
    if (queues.length(slot) > 0) stranded_.push_back(slot);
  }

  // The job's process could not start, so the job starts over with one slot fewer. False if it cannot.
  bool make_room_for_job(std::size_t slot) {
    const std::size_t entry = queues.first(slot).granted.job.entry;
    // With a teardown command, the test may have run already.
    if (fixtures.holder_of(entry) || !entries[entry].program.teardown.empty()) return false;
    why_no_room_ = "the limit on processes is reached";
    if (closed_slots_.size() + 1 < options.slots) {
      close_slot(slot);
    } else if (++retries_in_last_slot_ < most_failed_starts) {
      stranded_.push_back(slot);  // the other slots may have held the room
    }
    return std::ranges::count(stranded_, slot) > 0;
  }

  void prepare(std::size_t slot, PendingJob& pending, Request& /*request*/) override {
    const auto holder = fixtures.holder_of(pending.granted.job.entry);
    if (holder) pool.exchange(slot, *holder);
    if (pool.in(slot) != nullptr || start_executor(slot)) return;
    // With no room for an executor of its own, a fixture takes the slot's.
    if (holder && pool.in(*holder) != nullptr) return pool.exchange(slot, *holder);
    close_slot(slot);
  }

  void on_report(Executor& executor, Report report) override {
    const auto* const alive = std::get_if<Alive>(&report);
    if (alive == nullptr || withdrawing_.erase(&executor) == 0)
      return PoolDispatcher::on_report(executor, std::move(report));
    take_back(executor.slot, alive->withdrawn);
    listener.on_vacancy();
  }

  void review(std::size_t slot, PendingJob& pending) override {
    const Job& job = pending.granted.job;
    streaks_[slot].note(job.entry, pending.reply.facts.end.duration);
    if (job.purpose != Job::Purpose::list && fixtures.has_lost_fixture(job.entry))
      discard_reply(pending.reply, "the executor that held its fixture was lost");
  }

  void on_greeting(Executor& executor) override {
    failed_starts_[executor.home] = 0;
    listener.announce(event::ExecutorStarted{executor.home});
  }

  void on_exit(Executor& executor, Ending ending, const std::string& why) override {
    const std::size_t slot = executor.slot;
    if (executor.has_greeted)
      listener.announce(event::ExecutorStopped{executor.home, "", executor.was_told_to_quit ? "" : why});
    withdrawing_.erase(&executor);
    if (pool.is_shutting_down()) return;
    if (slot < options.slots) streaks_[slot] = {};
    if (queues.length(slot) > 1) take_back(slot, queues.length(slot) - 1);
    if (!executor.has_greeted) {
      if (++failed_starts_[executor.home] >= most_failed_starts)
        throw std::runtime_error(fmt::format("{} does not start: it {}", options.executor.string(), why));
      if (slot < options.slots && !start_executor(slot)) close_slot(slot);
    } else if (slot >= options.slots) {
      if (!executor.was_told_to_quit) fixtures.lose(slot);
    } else if (queues.length(slot) > 0 && !(executor.lacked_room && make_room_for_job(slot))) {
      if (const auto holder = fixtures.holder_of(queues.first(slot).granted.job.entry)) fixtures.lose(*holder);
      fail_running_job(slot, ending, "executor " + why);
    }
  }

  // A job that waits behind a slow one is called back, for another slot to take.
  void on_tick() override {
    for (std::size_t slot = 0; slot < options.slots; ++slot) {
      if (queues.length(slot) < 2 || now() - queues.first(slot).started < tick_interval) continue;
      if (withdrawing_.insert(pool.in(slot)).second) pool.send(slot, Control{Control::Action::withdraw});
    }
    listener.on_tick();
  }

  std::string why_no_room_;
  int retries_in_last_slot_ = 0;
  std::set<std::size_t> closed_slots_;
  std::set<const Executor*> withdrawing_;
  std::vector<QuickStreak> streaks_ = std::vector<QuickStreak>(options.slots);
  std::vector<std::size_t> stranded_;                                 // slots whose job has yet to be handed back
  std::vector<int> failed_starts_ = std::vector<int>(options.slots);  // in a row, by slot
};

}  // namespace

std::unique_ptr<Dispatcher> make_dispatcher(const DispatchContext& context) {
  if (context.options.is_remote()) return std::make_unique<RemoteDispatcher>(context);
  return std::make_unique<LocalDispatcher>(context);
}

}  // namespace cordon
