#include "run/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/usage_error.hpp"
#include "dispatch/remote/failover.hpp"
#include "dispatch/remote/outages.hpp"
#include "dispatch/remote/pipelining.hpp"
#include "dispatch/slot_queues.hpp"
#include "executors/requests.hpp"
#include "isolation/processors.hpp"
#include "protocol/codec.hpp"
#include "run/reply_handler.hpp"
#include "schedule/overlaps.hpp"
#include "schedule/planner.hpp"

namespace cordon {
namespace {

constexpr auto patience_after_kill = std::chrono::seconds(2);

std::vector<Node> nodes_of(const RunOptions& options) {
  if (options.is_remote()) return options.nodes;
  return {{"", {options.executor}, options.slots}};
}

class Runner final : public PoolListener {
 public:
  Runner(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings)
      : entries_(std::move(entries)), options_(options), surroundings_(surroundings) {
    if (!options.resource_spec.empty()) claims_.use_resources(load_resource_spec(options.resource_spec));
  }

  RunOutcome run() {
    result_.started = options_.recorded ? options_.recorded->started : std::chrono::system_clock::now();
    pool_.run(*this);
    if (refusal_) throw UsageError(*refusal_);
    // First, since a failure that waits for a second opinion is not provisional.
    second_opinions_.give_up();
    result_.step_downs = second_opinions_.step_downs().all();
    store_.set_provisional(result_.signal != 0 || result_.was_cut_short);
    reruns_.give_up();
    RunOutcome outcome;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      const EntryResults& page = store_.page(entry);
      outcome.selected.push_back(!page.cases.empty());
      outcome.went_wrong.push_back(page.went_wrong);
      result_.may_be_empty |= page.is_partial;
    }
    if (const auto trouble = surroundings_.epilogue ? surroundings_.epilogue() : std::nullopt) break_run(*trouble);
    if (!options_.standing_trouble.empty()) break_run(options_.standing_trouble);
    for (const std::string& suite : store_.unsplit()) {
      result_.was_cut_short = true;
      break_run(fmt::format("{} could not be listed, so none of this shard's part of it has run", suite));
    }
    result_.suites = store_.close_all(unreached_);
    result_.buckets = std::move(store_.buckets());
    result_.duration = pool_.now() + (options_.recorded ? options_.recorded->elapsed : Duration());
    if (const Shard* const shard = options_.shard.get())
      result_.shard = {shard->index(), shard->count(), shard->split(), options_.may_be_empty};
    if (surroundings_.review) surroundings_.review(result_);
    announce(event::RunFinished{result_});
    outcome.result = std::move(result_);
    return outcome;
  }

  void on_start() override {
    const auto will_run = std::ranges::count_if(entries_, [](const Entry& entry) {
      return entry.state != Entry::State::filtered && entry.state != Entry::State::elsewhere;
    });
    announce(event::RunStarted{options_.slots, static_cast<std::size_t>(will_run), options_.variant});
    for (const std::string& text : options_.notices) notice(text);
    dispatch();
  }

  void on_report(std::size_t slot, Report report) override {
    if (is_idle(slot)) throw ProtocolError("a message out of turn");
    if (lanes_.takes(slot, report)) return;
    PendingJob& work = lanes_.first(slot);
    JobReply& answer = work.answer;
    if (std::holds_alternative<Done>(report)) {
      if (!work.is_answered() && stop_ == Stop::no) throw ProtocolError("Done before its answer");
      return finish(slot);
    }
    if (const auto* const launched = std::get_if<Launched>(&report);
        launched != nullptr && launched->request != work.number) {
      throw ProtocolError("the answer to another request");
    }
    if (const auto* const output = std::get_if<Printed>(&report); output != nullptr && output->live) {
      announce(event::CaseOutput{slot, output->stream, output->bytes});
    }
    const auto before = answer.facts.latest;
    collect_report(answer, std::move(report));
    const auto latest = answer.facts.latest.value_or(0);
    if (latest == before.value_or(0)) return;
    if (before) work.case_starts[latest] = pool_.now();
    announce_start(slot, latest);
  }

  void on_withdrawn(std::size_t slot, std::size_t count) override {
    if (count > lanes_.depth(slot)) throw ProtocolError("a message out of turn");
    if (slot >= lanes_.size()) return;
    take_back(slot, count);
    dispatch();
  }

  void on_executor_started(std::size_t slot, std::size_t node) override {
    announce(event::ExecutorStarted{slot, name_of_node(node)});
  }

  void on_executor_stopped(std::size_t slot, std::size_t node, const std::string& why) override {
    announce(event::ExecutorStopped{slot, name_of_node(node), why});
  }

  void on_executor_lost(std::size_t slot, std::size_t node, Ending ending, const std::string& why) override {
    take_back(slot, std::max<std::size_t>(lanes_.depth(slot), 1) - 1);
    if (is_idle(slot)) return;
    PendingJob& work = lanes_.first(slot);
    Job& job = work.granted.job;
    if (const auto holder = fixtures_.holder_of(job.entry)) on_holder_lost(*holder);
    const std::string what =
        is_remote() ? fmt::format("executor on {} {}", name_of_node(node), why) : "executor " + why;
    if (!is_remote() || !may_run(job) || work.is_answered() || job.runs_alone() || !Moves::may_move(job)) {
      cut_off(work.answer, stop_ == Stop::at_once ? Ending::cancelled : ending, "its " + what);
      return finish(slot);
    }
    outages_.on_loss(node, what);
    job.lost_on.push_back(node);
    PendingJob moved = lanes_.take_first(slot);
    leave(slot);
    overlaps_.on_finish(slot);
    lanes_.return_executor(slot, moved, false);
    moves_.add(std::move(moved.granted));
    dispatch();
  }

  // On another machine, the next executor runs the set-ups again.
  void on_holder_lost(std::size_t holder) override {
    if (!is_remote()) fixtures_.lose(holder);
  }

  void on_node_failed(std::size_t node, const std::string& why) override {
    outages_.on_failure(node, name_of_node(node), why);
    dispatch();
  }

  void on_ready() override {
    outages_.on_ready();
    dispatch();
  }

  void on_signal(int signal) override {
    if (result_.signal != 0) return kill_all();
    result_.signal = signal;
    cancel(signal == SIGINT ? SIGINT : SIGTERM);
  }

  void on_suspend() override { announce(event::Suspending{}); }

  void on_tick() override {
    const bool is_overdue = options_.run_timeout != Duration::zero() && pool_.now() > options_.run_timeout;
    if (is_overdue && !result_.was_cut_short && !is_over_) {
      result_.was_cut_short = true;
      break_run("--run-timeout ended the run");
      cancel(SIGTERM);
    }
    if (is_remote()) watch_lanes();
    if (surroundings_.jobserver != nullptr || is_remote()) dispatch();
    announce(event::Tick{});
  }

 private:
  enum class Stop : std::uint8_t { no, after_cleanup, at_once };

  void announce(const Event& event) {
    const Duration now = pool_.now();
    for (const auto& observer : surroundings_.observers) observer->observe(event, now);
  }

  void notice(std::string text) { announce(event::Notice{result_.notices.emplace_back(std::move(text))}); }

  void break_run(std::string why) {
    result_.broken = true;
    notice(std::move(why));
  }

  void announce_start(std::size_t slot, std::uint32_t place) {
    const PendingJob& work = lanes_.first(slot);
    const Job& job = work.granted.job;
    if (job.purpose != Job::Purpose::run && job.purpose != Job::Purpose::confirm) return;
    const std::string& name = place < job.cases.size() ? store_.at(job.entry, job.cases[place]).result.name
                                                       : work.answer.facts.cases[place].found_name;
    announce(event::CaseStarted{slot, entries_[job.entry].reported_suite(), name});
  }

  [[nodiscard]] bool is_remote() const { return options_.is_remote(); }
  [[nodiscard]] bool is_idle(std::size_t slot) const { return lanes_.depth(slot) == 0; }
  [[nodiscard]] bool fails_fast() const { return options_.fail_fast && store_.has_failure(); }

  // Under --fail-fast, nothing else starts while a failure waits for its second opinion.
  [[nodiscard]] bool awaits_verdict() const {
    return options_.fail_fast && stop_ == Stop::no && second_opinions_.has_open_trial();
  }

  [[nodiscard]] std::string_view name_of_node(std::size_t node) const {
    return is_remote() ? std::string_view(options_.nodes[node].name) : "";
  }

  [[nodiscard]] bool may_run(const Job& job) const {
    if (stop_ != Stop::after_cleanup) return stop_ == Stop::no;
    const bool starts_over = options_.recorded && options_.recorded->entries[job.entry].starts_over;
    return fixtures_.is_due_cleanup(job.entry) || (starts_over && result_.signal == 0 && !result_.was_cut_short);
  }

  void cancel(int signal) {
    stop_ = std::max(stop_, Stop::after_cleanup);
    for (std::size_t slot = 0; slot < lanes_.size(); ++slot) {
      if (!is_idle(slot) && !may_run(lanes_.first(slot).granted.job))
        pool_.send(slot, Control{Control::Action::cancel, signal});
    }
  }

  void kill_all() {
    stop_ = Stop::at_once;
    for (std::size_t slot = 0; slot < lanes_.size(); ++slot) {
      if (!is_idle(slot)) pool_.send(slot, Control{Control::Action::kill});
      pool_.set_patience(slot, patience_after_kill);
    }
  }

  bool has_token() {
    Jobserver* const jobserver = surroundings_.jobserver;
    if (jobserver == nullptr || jobserver->may_start_beside(lanes_.busy())) return true;
    pool_.wake_on(jobserver->descriptor());
    return false;
  }

  // A fixture's entry brings the executor that its fixture has.
  [[nodiscard]] bool needs_no_executor(const Job& job) const {
    const auto holder = fixtures_.holder_of(job.entry);
    return !may_run(job) || (holder && pool_.has_executor(*holder));
  }

  std::optional<GrantedJob> job_for(std::size_t slot) {
    const bool is_ready = pool_.is_ready(slot);
    if (is_ready ? !has_token() : stop_ == Stop::no && !has_fixtures_) return std::nullopt;
    JobFilter suits;
    if (awaits_verdict()) suits = [](const Job& job) { return job.purpose == Job::Purpose::check; };
    if (!is_ready) suits = [this](const Job& job) { return needs_no_executor(job); };
    auto moved = moves_.take(slot, suits);
    return moved ? std::move(moved) : scheduler_.take(slot, suits);
  }

  void dispatch() {
    if (is_over_) return;
    std::vector<std::size_t> started;
    for (std::size_t slot = 0; slot < lanes_.size();) {
      if (fails_fast()) stop_ = std::max(stop_, Stop::after_cleanup);
      auto granted = is_idle(slot) ? job_for(slot) : std::nullopt;
      if (!granted && is_idle(slot) && !is_remote()) break;
      if (!granted) {
        ++slot;
      } else if (may_run(granted->job) && start(slot, *granted)) {
        started.push_back(slot);
      } else {
        retire(*granted);
      }
    }
    for (const std::size_t slot : started) look_ahead(slot);
    if (surroundings_.jobserver != nullptr) surroundings_.jobserver->keep_tokens_for(lanes_.busy());
    if (lanes_.busy() == 0) come_to_end();
  }

  // A fixture may hold the only executor that there is room for, and wait for a job that is not its own.
  bool start_on_spare() {
    const auto spares_fixture = [this](const Job& job) {
      return !entries_[job.entry].has_fixtures() && entries_[job.entry].program.setup.empty();
    };
    const auto holder = lanes_.borrow_spare(0);
    if (!holder) return false;
    auto granted = moves_.take(0, spares_fixture);
    if (!granted) granted = scheduler_.take(0, spares_fixture);
    if (granted && start(0, *granted)) {
      lanes_.first(0).lender = holder;
      return true;
    }
    pool_.exchange(0, *holder);
    if (granted) retire(*granted);
    return granted.has_value();
  }

  void come_to_end() {
    if (is_remote() && (scheduler_.has_jobs() || !moves_.is_empty())) {
      if ((outages_.is_starved(pool_.now()) && start_on_spare()) || !pool_.nodes().is_hopeless()) return;
      result_.was_cut_short = true;
      break_run("no executor is left; `cordon resume` finishes the run");
      unreached_ = {Status::unresolved, Cause::executor_lost, Stage::unknown, outages_.last_failure()};
      stop_ = Stop::at_once;
    }
    std::size_t slot = 0;
    while (slot < lanes_.size() && !pool_.is_ready(slot)) ++slot;
    const auto alone = stop_ == Stop::no && slot < lanes_.size() ? second_opinions_.next_to_run_alone() : std::nullopt;
    is_over_ = !alone;
    if (is_over_) return pool_.shut_down();
    GrantedJob granted{*alone, *claims_.grant(alone->policy->claims)};
    start(slot, granted);
  }

  // Sends the slot its next jobs early, up to its fair share, so that a round trip does not come between each two.
  void look_ahead(std::size_t slot) {
    if (!is_remote() || is_idle(slot) || lanes_.is_withdrawing(slot) || !pool_.is_ready(slot)) return;
    const auto shares = [&](const Job& job) { return may_share_grant(job, entries_[job.entry], options_.slots); };
    const PendingJob& first = lanes_.first(slot);
    if (options_.fail_fast || options_.total_memory > 0U || !moves_.is_empty() || !shares(first.granted.job)) return;
    const JobFilter follows = [&](const Job& job) {
      const bool lists = job.purpose == Job::Purpose::list;
      return shares(job) && !(lists && planner_.awaits_shared_listing(job.entry)) &&
             sandbox_of(lists ? entries_[job.entry].overall_policy() : *job.policy, options_) == first.sandbox;
    };
    const std::size_t depth = pace_.depth(pool_.round_trip(slot));
    while (stop_ == Stop::no && lanes_.depth(slot) < depth &&
           lanes_.depth(slot) * lanes_.size() < scheduler_.unfinished()) {
      auto granted = scheduler_.take_to_follow(slot, follows);
      if (!granted) return;
      if (!start(slot, *granted)) retire(*granted);
    }
  }

  // Jobs that wait behind a slow one are called back once another slot could take them.
  void watch_lanes() {
    bool has_spare_slot = false;
    for (std::size_t slot = 0; slot < lanes_.size(); ++slot) has_spare_slot |= is_idle(slot) && pool_.is_ready(slot);
    for (std::size_t slot = 0; slot < lanes_.size() && has_spare_slot; ++slot) {
      if (lanes_.depth(slot) > 1 && pool_.now() - lanes_.first(slot).started > 2 * pool_.round_trip(slot))
        lanes_.withdraw(slot);
    }
    if (lanes_.busy() > 0 || is_over_) outages_.on_busy(pool_.now());
    if (outages_.has_waited_long(pool_.now())) announce(event::Notice{"waiting for an executor to start"});
  }

  // Returns the lane's latest jobs to the schedule.
  void take_back(std::size_t slot, std::size_t count) {
    lanes_.end_withdrawal(slot);
    for (; count > 0; --count) {
      const GrantedJob last = lanes_.take_last(slot).granted;
      scheduler_.give_back(last);
      if (!is_idle(slot)) continue;
      leave(slot);
      overlaps_.on_finish(slot);
    }
  }

  // False when the job needs no executor.
  bool start(std::size_t slot, GrantedJob& granted) {
    const std::size_t number = granted.job.entry;
    const Entry& entry = entries_[number];
    if (granted.job.purpose == Job::Purpose::list) {
      auto program = planner_.begin(number, fixtures_, claims_);

      if (!program) return false;
      if (surroundings_.on_turn) surroundings_.on_turn(entry);
      lanes_.send(slot, std::move(granted), request_to_list(std::move(*program), entry, options_));
    } else {
      // A check that compares aids says itself which it has.
      if (Job& job = granted.job; job.purpose != Job::Purpose::check || job.runs_alone()) {
        job.withheld = job.withheld | options_.withheld | second_opinions_.step_downs().withheld_from(number);
      }
      Run run = request_to_run(granted, entry, store_.page(number), options_);
      if (const auto folder = fixtures_.begin(number)) {
        std::vector<std::string>& changes = run.program.environment;
        changes.insert(changes.begin(), {"TMPDIR=" + *folder, "TEST_TMPDIR=" + *folder});
      }
      if (surroundings_.take_over && surroundings_.take_over(number, entry, store_.page(number), run)) return false;
      lanes_.send(slot, std::move(granted), std::move(run));
    }
    if (lanes_.depth(slot) == 1) enter(slot);
    return true;
  }

  // The lane's first job is now the one that runs.
  void enter(std::size_t slot) {
    PendingJob& work = lanes_.first(slot);
    const Job& job = work.granted.job;
    work.started = pool_.now();
    pool_.set_patience(slot, stop_ == Stop::at_once ? patience_after_kill : work.patience);
    if (options_.gets_second_opinions && job.purpose != Job::Purpose::list) overlaps_.on_start(slot, job);
    if (may_run(job)) announce_start(slot, 0);
  }

  void leave(std::size_t slot) {
    pool_.set_patience(slot, {});
    announce(event::SlotIdle{slot});
  }

  void finish(std::size_t slot) {
    PendingJob work = lanes_.take_first(slot);
    leave(slot);
    Job& job = work.granted.job;
    const bool keeps_processes = work.answer.facts.end.keeps_processes;
    job.beside = overlaps_.on_finish(slot);
    pace_.note(work.answer.facts.end.duration);
    try {
      take_answer(slot, work);
    } catch (const UsageError& error) {
      refusal_ = error.what();
      kill_all();
    }
    lanes_.return_executor(slot, work, keeps_processes);
    if (!is_idle(slot)) enter(slot);
    if (job.runs_alone()) {
      claims_.release(work.granted.grant);
    } else if (!job.following.empty() && may_run(job) && !fails_fast()) {
      job.cases = {job.following.back()};
      job.following.pop_back();
      job.lost_on.clear();
      if (awaits_verdict()) {
        scheduler_.add(job);
        retire(work.granted);
      } else {
        pool_.is_ready(slot) ? void(start(slot, work.granted)) : moves_.add(std::move(work.granted));
      }
    } else {
      retire(work.granted);
    }
    dispatch();
    look_ahead(slot);
    announce(event::Settled{});
  }

  void take_answer(std::size_t slot, PendingJob& work) {
    const Job& job = work.granted.job;
    lanes_.note_fixture(slot, work);
    if (ProcessEnded& end = work.answer.facts.end;
        is_remote() && end.ending == Ending::not_spawned && !end.detail.empty()) {
      end.detail = fmt::format("on {}: {}", name_of_node(pool_.node_in(slot)), end.detail);
    }
    if (job.purpose == Job::Purpose::list) return planner_.take_listing(job.entry, std::move(work.answer));
    if (work.answer.ended) intake_.take(slot, work);
  }

  void move_files(std::size_t slot, MoveFiles files) {
    if (is_remote()) return pool_.send(slot, std::move(files));
    if (!std::filesystem::path(files.kept).filename().string().starts_with("kept-")) return;
    files.place.empty() ? remove_tree(files.kept) : move_tree(files.kept, files.place);
  }

  void retire(const GrantedJob& granted) {
    if (!scheduler_.finish(granted)) return;
    const std::size_t entry = granted.job.entry;
    if (!store_.page(entry).listed && entries_[entry].state == Entry::State::filtered) planner_.settle_by_state(entry);
    if (stop_ == Stop::no) store_.close(entry);
    for (const std::size_t holder : fixtures_.end(entry, store_.page(entry).went_wrong)) pool_.release(holder);
  }

  std::vector<Entry> entries_;
  const RunOptions& options_;
  const RunSurroundings& surroundings_;
  RunResult result_{.variant = options_.variant, .may_be_empty = options_.may_be_empty};
  ResultStore store_{entries_, options_, [this](const Event& event) { announce(event); }};
  ResourcePool claims_{options_.slots, allowed_processors(), options_.total_memory.value_or(0)};
  Scheduler scheduler_{entries_, claims_, options_.slots, options_.shuffle_seed, options_.past.get()};
  FixtureTracker fixtures_{entries_, options_};
  Planner planner_{entries_, options_, store_, scheduler_, [this](std::size_t entry, std::string_view text) {
                     notice(fmt::format("{}: {}", entries_[entry].suite, text));
                   }};
  Reruns reruns_{entries_, options_, store_, scheduler_};
  SecondOpinions& second_opinions_ = reruns_.second_opinions();
  Overlaps overlaps_{options_.slots};
  ReplyHandler intake_{entries_,
                       options_,
                       store_,
                       claims_,
                       reruns_,
                       [this](std::string text) { notice(std::move(text)); },
                       [this](std::size_t slot, MoveFiles files) { move_files(slot, std::move(files)); }};
  ExecutorPool pool_{nodes_of(options_), options_.node_timeout};
  SlotQueues lanes_{entries_, options_, pool_, fixtures_};
  Stop stop_ = Stop::no;
  bool is_over_ = false;
  std::optional<std::string> refusal_;
  std::optional<Verdict> unreached_;

  // For other machines.
  const bool has_fixtures_ = std::ranges::any_of(entries_, &Entry::has_fixtures);
  Pace pace_;
  Moves moves_{pool_.nodes()};
  Outages outages_{pool_.nodes(), [this](std::string text) { notice(std::move(text)); }};
};

}  // namespace

RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings) {
  return Runner(std::move(entries), options, surroundings).run();
}

}  // namespace cordon
