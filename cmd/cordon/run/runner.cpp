#include "run/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <utility>

#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "executors/requests.hpp"
#include "isolation/processors.hpp"
#include "results/changes.hpp"
#include "results/suite_results.hpp"
#include "run/reply_handler.hpp"
#include "schedule/linked_entries.hpp"
#include "schedule/overlaps.hpp"
#include "schedule/planner.hpp"
#include "sources/shard.hpp"

namespace cordon {

class Runner::Loop final : public DispatchListener {
 public:
  Loop(std::vector<Entry> entries, const RunOptions& options, RunHooks hooks)
      : entries_(std::move(entries)), options_(options), hooks_(std::move(hooks)) {
    if (!options.resource_spec.empty()) resources_.use_resources(load_resource_spec(options.resource_spec));
    if (options_.list_only) unreached_.verdict = {Status::not_run};
    result_.started = options_.resume_state ? options_.resume_state->started : std::chrono::system_clock::now();
    const auto will_run = std::ranges::count_if(entries_, [](const Entry& entry) {
      return entry.state != Entry::State::filtered && entry.state != Entry::State::elsewhere;
    });
    announce(event::RunStarted{options_.slots, static_cast<std::size_t>(will_run), options_.variant});
    for (const std::string& text : options_.notices) add_notice(text);
  }

  std::optional<PausedEntry> run_until(std::optional<std::size_t> entry) {
    if (entry) withheld_entry_ = entry;
    if (paused_job_) retire(*std::exchange(paused_job_, {}));
    dispatch();
    while (!paused_job_ && dispatcher_->handle_event()) continue;
    if (!paused_job_) return std::nullopt;
    return PausedEntry{entries_[*entry], store_.of(*entry), *paused_request_};
  }

  RunOutcome finish() {
    const std::exception_ptr fault = run_to_end();
    if (refusal_) throw UsageError(*refusal_);
    unreached_.finality = is_interrupted() ? Finality::provisional : Finality::final;
    reruns_.give_up(unreached_.finality);
    result_.step_downs = reruns_.second_opinions().step_downs().all();
    RunOutcome outcome;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      outcome.selected.push_back(!store_.of(entry).cases.empty());
      outcome.went_wrong.push_back(store_.of(entry).went_wrong);
      result_.may_be_empty |= store_.of(entry).is_partial;
    }
    for (std::size_t entry = 0; options_.changes && entry < entries_.size(); ++entry)
      result_.unchanged = result_.unchanged.value_or(0) + options_.changes->unchanged(entry);
    if (const auto trouble = hooks_.epilogue ? hooks_.epilogue() : std::nullopt) break_run(*trouble);
    if (!options_.earlier_failures.empty()) break_run(options_.earlier_failures);
    for (const std::string& suite : collector_.unlisted_suites()) {
      cut_short(fmt::format("{} could not be listed, so none of this shard's part of it has run", suite));
    }
    const Shard* const shard = options_.shard.get();
    result_.suites = close_suites(entries_, shard, store_, collector_, unreached_);
    result_.buckets = store_.buckets();
    result_.duration = dispatcher_->now() + (options_.resume_state ? options_.resume_state->elapsed : Duration());
    if (shard != nullptr) result_.shard = {shard->index(), shard->count(), shard->split(), options_.may_be_empty};
    if (hooks_.review) hooks_.review(result_);
    announce(event::RunFinished{result_});
    if (fault) std::rethrow_exception(fault);
    outcome.result = std::move(result_);
    return outcome;
  }

 private:
  enum class Stop : std::uint8_t { no, after_cleanup, at_once };

  // A fault in cordon ends the run, and is returned so that the reports can be written first.
  std::exception_ptr run_to_end() {
    try {
      run_until(std::nullopt);
      return nullptr;
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      cut_short(fmt::format("cordon itself went wrong, and the run stopped: {}", error.what()));
      kill_all();
      return std::current_exception();
    }
  }

  [[nodiscard]] bool may_run(const Job& job) const override {
    if (stop_ != Stop::after_cleanup) return stop_ == Stop::no;
    return fixtures_.is_due_cleanup(job.entry) || (resumer_.starts_over(job.entry) && !is_interrupted());
  }

  void on_job_started(std::size_t slot, const PendingJob& pending) override {
    const Job& job = pending.granted.job;
    if (options_.gets_second_opinions && job.purpose != Job::Purpose::list) overlaps_.on_start(slot, job);
    if (may_run(job)) on_case_started(slot, pending, 0);
  }

  void on_case_started(std::size_t slot, const PendingJob& pending, std::uint32_t place) override {
    const Job& job = pending.granted.job;
    if (job.purpose != Job::Purpose::run && job.purpose != Job::Purpose::confirm) return;
    const std::string& name = place < job.cases.size() ? store_.at(job.entry, job.cases[place]).result.name
                                                       : pending.reply.facts.cases[place].found_name;
    announce(event::CaseStarted{slot, entries_[job.entry].reported_suite(), name});
  }

  void on_reply(std::size_t slot, PendingJob& pending) override {
    Job& job = pending.granted.job;
    job.beside = leave(slot);
    try {
      if (job.purpose == Job::Purpose::list) {
        planner_.take_listing(job.entry, std::move(pending.reply));
      } else if (pending.reply.ended) {
        replies_.take(slot, pending);
      }
    } catch (const UsageError& error) {
      refusal_ = error.what();
      kill_all();
    }
  }

  void on_finished(std::size_t slot, GrantedJob granted) override {
    if (granted.job.runs_alone()) {
      resources_.release(granted.grant);
    } else if (!granted.job.following.empty() && may_run(granted.job) && !fails_fast()) {
      continue_chain(slot, std::move(granted));
    } else {
      retire(granted);
    }
    dispatch();
    fill_queue(slot);
    announce(event::Settled{});
  }

  void on_withdrawn(std::size_t slot, const GrantedJob& granted) override {
    scheduler_.give_back(granted);
    if (is_idle(slot)) leave(slot);
  }

  void on_lost(std::size_t slot, GrantedJob granted) override {
    leave(slot);
    scheduler_.hold(std::move(granted));
  }

  void on_vacancy() override { dispatch(); }

  void on_signal(int signal) override {
    if (result_.signal == SIGTERM && signal == SIGTERM && options_.ignores_second_sigterm) return;
    if (result_.signal != 0) return kill_all();
    result_.signal = signal;
    cancel(signal == SIGINT ? SIGINT : SIGTERM);
  }

  void on_tick() override {
    const bool is_overdue = options_.run_timeout != Duration::zero() && dispatcher_->now() > options_.run_timeout;
    if (is_overdue && !result_.was_cut_short && !is_over_) {
      cut_short("--run-timeout ended the run");
      cancel(SIGTERM);
    }
    dispatch();
    announce(event::Tick{});
  }

  void announce(const Event& event) override {
    const Duration now = dispatcher_->now();
    for (const auto& observer : hooks_.observers) observer->observe(event, now);
  }

  void add_notice(std::string text) override { announce(event::Notice{result_.notices.emplace_back(std::move(text))}); }

  void break_run(std::string why) {
    result_.broken = true;
    add_notice(std::move(why));
  }

  void cut_short(std::string why) {
    result_.was_cut_short = true;
    break_run(std::move(why));
  }

  void cancel(int signal) {
    stop_ = std::max(stop_, Stop::after_cleanup);
    dispatcher_->cancel(signal);
  }

  void kill_all() {
    stop_ = Stop::at_once;
    dispatcher_->kill_all();
  }

  [[nodiscard]] bool is_idle(std::size_t slot) const { return dispatcher_->queue_length(slot) == 0; }
  [[nodiscard]] bool is_interrupted() const { return result_.signal != 0 || result_.was_cut_short; }
  [[nodiscard]] bool fails_fast() const {
    return options_.fail_fast && (store_.has_failure() || resumer_.has_failure());
  }
  // Under --fail-fast, nothing else starts while a failure waits for its second opinion.
  bool awaits_second_opinion() {
    return options_.fail_fast && stop_ == Stop::no && reruns_.second_opinions().has_open_trial();
  }
  [[nodiscard]] bool can_start(std::size_t slot, const Job& job) const {
    const std::optional<JobFilter> accepts = dispatcher_->vacancy(slot);
    return accepts && (!*accepts || (*accepts)(job));
  }

  // Returns the cases that ran beside the slot's job.
  std::vector<CaseIndex> leave(std::size_t slot) {
    announce(event::SlotIdle{slot});
    return overlaps_.on_finish(slot);
  }

  bool has_jobserver_token() {
    Jobserver* const jobserver = hooks_.jobserver;
    if (jobserver == nullptr || jobserver->may_start_beside(dispatcher_->busy_slots())) return true;
    dispatcher_->wake_on(jobserver->descriptor());
    return false;
  }

  // A run that is stopping needs no executor to get rid of its jobs.
  void drop_stopped_jobs() {
    if (fails_fast()) stop_ = std::max(stop_, Stop::after_cleanup);
    if (stop_ == Stop::no) return;
    while (const auto granted = scheduler_.take(0, [this](const Job& job) { return !may_run(job); })) retire(*granted);
  }

  // Gives each idle slot a job, and ends the run when there is none left.
  void dispatch() {
    if (is_over_) return;
    std::vector<std::size_t> started;
    drop_stopped_jobs();
    for (std::size_t slot = 0; slot < options_.slots && !paused_job_;) {
      const std::optional<JobFilter> accepts = is_idle(slot) ? dispatcher_->vacancy(slot) : std::nullopt;
      if (accepts && !has_jobserver_token()) break;
      const JobFilter only_checks = [&](const Job& job) {
        return job.purpose == Job::Purpose::check && (!*accepts || (*accepts)(job));
      };
      auto granted = accepts ? scheduler_.take(slot, awaits_second_opinion() ? only_checks : *accepts) : std::nullopt;
      if (!granted && accepts && !*accepts) break;  // no later slot accepts more
      if (!granted) {
        ++slot;
      } else if (start(slot, std::move(*granted))) {
        started.push_back(slot);
      } else {
        drop_stopped_jobs();
      }
    }
    for (const std::size_t slot : started) fill_queue(slot);
    if (hooks_.jobserver != nullptr) hooks_.jobserver->keep_tokens_for(dispatcher_->busy_slots());
    if (dispatcher_->busy_slots() == 0 && !paused_job_) end_run();
  }

  // Queues jobs behind the slot's running one where the dispatcher asks for that, up to the slot's fair share.
  void fill_queue(std::size_t slot) {
    if (options_.fail_fast) return;
    while (stop_ == Stop::no && !is_idle(slot) &&
           dispatcher_->queue_length(slot) * options_.slots < scheduler_.unfinished()) {
      const std::optional<JobFilter> accepts = dispatcher_->room_in_queue(slot);
      if (!accepts) return;
      auto granted = scheduler_.take_to_follow(slot, [&](const Job& job) {
        return (*accepts)(job) && !(job.purpose == Job::Purpose::list && planner_.awaits_shared_listing(job.entry));
      });
      if (!granted) return;
      start(slot, std::move(*granted));
    }
  }

  // Cases that share their suite's set-up follow each other on one slot.
  void continue_chain(std::size_t slot, GrantedJob granted) {
    Job& job = granted.job;
    job.cases = {job.following.back()};
    job.following.pop_back();
    job.lost_on.clear();
    if (awaits_second_opinion()) {
      scheduler_.add(job);
      retire(granted);
    } else if (can_start(slot, job)) {
      start(slot, std::move(granted));
    } else {
      scheduler_.hold(std::move(granted));
    }
  }

  // A case that ran may have changed the inputs of one that was left out. An entry with a place in an order was
  // compared when its turn came, and what later entries have done to its files does not count.
  bool plan_changed_since() {
    if (!options_.changes || options_.list_only) return false;
    options_.changes->look_again();
    const std::vector<bool> linked = linked_entries(entries_);
    bool has_planned = false;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      const Entry& source = entries_[entry];
      const bool is_ordered =
          linked[entry] || !source.queues_behind.empty() || keeps_declared_order(source, options_.slots);
      if (source.has_fixtures() || (is_ordered && !store_.of(entry).started) || !collector_.add_changed_since(entry))
        continue;
      planner_.plan(entry);
      has_planned = true;
    }
    return has_planned;
  }

  // No job is running. Before the run ends, a few failures run once more with nothing beside them.
  void end_run() {
    if (scheduler_.has_jobs()) {
      if (dispatcher_->awaits_executors()) return;
      if (const auto outage = dispatcher_->outage()) {
        cut_short("no executor is left; `cordon resume` finishes the run");
        unreached_.verdict = {Status::unresolved, Cause::executor_lost, Stage::unknown, *outage};
        stop_ = Stop::at_once;
      }
    }
    if (stop_ == Stop::no && plan_changed_since()) return dispatch();
    const auto alone = stop_ == Stop::no ? reruns_.second_opinions().next_to_run_alone() : std::nullopt;
    for (std::size_t slot = 0; alone && slot < options_.slots; ++slot) {
      if (can_start(slot, *alone)) return void(start(slot, {*alone, *resources_.grant(alone->policy->claims)}));
    }
    is_over_ = true;
    dispatcher_->shut_down();
  }

  // Returns whether the job was sent. One that needs no executor is retired.
  bool start(std::size_t slot, GrantedJob granted) {
    const Job& job = granted.job;
    std::optional<Request> request;
    if (may_run(job)) request = job.purpose == Job::Purpose::list ? list_request(job.entry) : run_request(granted);
    if (request && job.purpose != Job::Purpose::list && job.entry == withheld_entry_) {
      const bool is_first = !std::exchange(paused_request_, std::get<Run>(*request));
      is_first ? void(paused_job_ = std::move(granted)) : retire(granted);
      return false;
    }
    request ? dispatcher_->send(slot, std::move(granted), std::move(*request)) : retire(granted);
    return request.has_value();
  }

  std::optional<Request> list_request(std::size_t entry) {
    auto program = planner_.begin(entry, fixtures_, resources_);
    if (!program) return std::nullopt;
    if (hooks_.on_turn) hooks_.on_turn(entries_[entry]);
    return request_to_list(std::move(*program), entries_[entry], options_);
  }

  Run run_request(GrantedJob& granted) {
    Job& job = granted.job;
    // A check that compares aids says itself which it has.
    if (job.purpose != Job::Purpose::check || job.runs_alone()) {
      job.withheld = job.withheld | options_.withheld | reruns_.second_opinions().step_downs().withheld_from(job.entry);
    }
    Run run = request_to_run(granted, entries_[job.entry], store_.of(job.entry), options_);
    if (const auto folder = fixtures_.begin(job.entry)) {
      run.supervision.shared_temporary = *folder;
      std::vector<std::string>& changes = run.program.environment;
      changes.insert(changes.begin(), {"TMPDIR=" + *folder, "TEST_TMPDIR=" + *folder});
    }
    return run;
  }

  // The job is over. If it was its entry's last, the entry ends too.
  void retire(const GrantedJob& granted) {
    if (!scheduler_.finish(granted)) return;
    const std::size_t entry = granted.job.entry;
    // Even a stopped run reports a filtered entry as filtered.
    if (!store_.of(entry).listed && entries_[entry].state == Entry::State::filtered)
      planner_.settle_without_listing(entry);
    if (stop_ == Stop::no) store_.conclude_disabled(entry, Finality::final);
    for (const std::size_t holder : fixtures_.end(entry, store_.of(entry).went_wrong)) dispatcher_->release(holder);
  }

  std::vector<Entry> entries_;
  const RunOptions& options_;
  RunHooks hooks_;
  RunResult result_{.variant = options_.variant, .may_be_empty = options_.may_be_empty};

  ResultStore store_{entries_, options_.output_use, [this](const Event& event) { announce(event); }};
  CaseCollector collector_{entries_, options_, store_};
  const Resumer& resumer_ = collector_.resumer();
  ResourcePool resources_{options_.slots, allowed_processors(), options_.total_memory.value_or(0)};
  Scheduler scheduler_{entries_, resources_, options_.slots, options_.shuffle_seed, options_.past.get()};
  FixtureTracker fixtures_{entries_, options_};
  Planner planner_{
      entries_, options_, store_, collector_, scheduler_, [this](std::size_t entry, std::string_view text) {
        add_notice(fmt::format("{}: {}", entries_[entry].suite, text));
      }};
  Reruns reruns_{entries_, options_, store_, scheduler_};
  Overlaps overlaps_{options_.slots};
  std::unique_ptr<Dispatcher> dispatcher_ = hooks_.dispatcher({entries_, options_, fixtures_, *this});
  ReplyHandler replies_{entries_, options_, store_, collector_, resources_, reruns_, *dispatcher_, *this};

  Stop stop_ = Stop::no;
  bool is_over_ = false;
  std::optional<std::string> refusal_;  // the usage error that ends the run
  UnreachedCases unreached_;
  // For `run_until`.
  std::optional<std::size_t> withheld_entry_;
  std::optional<GrantedJob> paused_job_;
  std::optional<Run> paused_request_;
};

Runner::Runner(std::vector<Entry> entries, const RunOptions& options, RunHooks hooks)
    : loop_(std::make_unique<Loop>(std::move(entries), options, std::move(hooks))) {}
Runner::~Runner() = default;

std::optional<PausedEntry> Runner::run_until(std::size_t entry) { return loop_->run_until(entry); }
RunOutcome Runner::finish() { return loop_->finish(); }

RunOutcome list_entries(std::vector<Entry> entries, RunOptions options) {
  options.list_only = true;
  RunOutcome listing = run_entries(std::move(entries), options, {});
  if (listing.result.signal != 0) throw Interrupted(listing.result.signal);
  return listing;
}

}  // namespace cordon
