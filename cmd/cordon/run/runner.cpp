#include "run/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <set>
#include <utility>

#include "isolation/processors.hpp"
#include "protocol/codec.hpp"
#include "run/builds.hpp"
#include "run/executor_pool.hpp"
#include "run/intake.hpp"
#include "run/planner.hpp"
#include "run/requests.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

constexpr auto patience_after_kill = std::chrono::seconds(2);
constexpr auto long_wait_for_nodes = std::chrono::seconds(10);
constexpr std::size_t most_moves = 2;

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
    ledger_.set_provisional(result_.signal != 0 || was_given_up_);
    follow_up_.give_up();
    RunOutcome outcome;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      const Ledger::Page& page = ledger_.page(entry);
      outcome.selected.push_back(!page.cases.empty());
      outcome.went_wrong.push_back(page.went_wrong);
      result_.may_be_empty |= page.is_partial;
    }
    if (const auto trouble = surroundings_.epilogue ? surroundings_.epilogue() : std::nullopt) break_run(*trouble);
    if (!options_.standing_trouble.empty()) break_run(options_.standing_trouble);
    for (const std::string& suite : ledger_.unsplit()) {
      break_run(fmt::format("{} could not be listed, so none of this shard's part of it has run", suite));
    }
    result_.suites = ledger_.close_all(unreached_);
    result_.buckets = std::move(ledger_.buckets());
    result_.duration = pool_.now() + (options_.recorded ? options_.recorded->elapsed : Duration());
    if (const Shard* const shard = options_.shard.get())
      result_.shard = {shard->index(), shard->count(), shard->split()};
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
    if (slot >= lanes_.size() || is_idle(slot)) throw ProtocolError("a message out of turn");
    Work& work = lanes_[slot].works.front();
    if (!work.setups_ahead.empty()) return take_news_of_setup(work, report);
    Answer& answer = work.answer;
    if (std::holds_alternative<Done>(report)) {
      if (!is_answered(work) && stop_ == Stop::no) throw ProtocolError("Done before its answer");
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
    answer.absorb(std::move(report));
    const auto latest = answer.facts.latest.value_or(0);
    if (latest == before.value_or(0)) return;
    if (before) work.case_starts[latest] = pool_.now();
    announce_start(slot, latest);
  }

  void on_withdrawn(std::size_t slot, std::size_t count) override {
    if (slot >= lanes_.size() ? count > 0 : count > lanes_[slot].works.size())
      throw ProtocolError("a message out of turn");
    if (slot >= lanes_.size()) return;
    lanes_[slot].is_withdrawing = false;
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
    lanes_[slot].is_withdrawing = false;
    if (is_idle(slot)) return;
    take_back(slot, lanes_[slot].works.size() - 1);
    Work& work = lanes_[slot].works.front();
    Job& job = work.granted.job;
    const std::string place = is_remote() ? " on " + options_.nodes[node].name : "";
    const bool moves = is_remote() && may_run(job) && !is_answered(work) && job.purpose != Job::Purpose::diagnose;
    if (!moves || job.lost_on.size() == most_moves) {
      work.answer.cut_off(stop_ == Stop::at_once ? Ending::cancelled : ending,
                          fmt::format("its executor{} {}", place, why));
      work.setup.reset();
      return finish(slot);
    }
    if (lost_nodes_.insert(node).second) notice(fmt::format("an executor{} {}; its cases start over", place, why));
    job.lost_on.push_back(node);
    GrantedJob& moved = moving_.emplace_back(std::move(leave_lane(slot).granted));
    overlaps_.on_finish(slot, moved.job);
    return_executor(slot, moved.job.entry, false);
    dispatch();
  }

  void on_node_failed(std::size_t node, const std::string& why) override {
    last_failure_ = fmt::format("could not start an executor on {}: {}", options_.nodes[node].name, why);
    if (failed_nodes_.insert(node).second) notice(last_failure_);
    dispatch();
  }

  void on_ready() override { dispatch(); }

  void on_signal(int signal) override {
    if (result_.signal != 0) return kill_all();
    result_.signal = signal;
    cancel(signal == SIGINT ? SIGINT : SIGTERM);
  }

  void on_suspend() override { announce(event::Suspending{}); }

  void on_tick() override {
    const bool is_overdue = options_.run_timeout != Duration::zero() && pool_.now() > options_.run_timeout;
    if (is_overdue && !was_given_up_ && !is_over_) {
      was_given_up_ = true;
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
    const Work& work = lanes_[slot].works.front();
    const Job& job = work.granted.job;
    if (job.purpose != Job::Purpose::run && job.purpose != Job::Purpose::confirm) return;
    const std::string& name = place < job.cases.size() ? ledger_.at(job.entry, job.cases[place]).result.name
                                                       : work.answer.facts.cases[place].found_name;
    announce(event::CaseStarted{slot, entries_[job.entry].reported_suite(), name});
  }

  [[nodiscard]] bool is_remote() const { return !options_.nodes.empty(); }
  [[nodiscard]] bool is_idle(std::size_t slot) const { return lanes_[slot].works.empty(); }
  [[nodiscard]] bool fails_fast() const { return options_.fail_fast && ledger_.has_failure(); }

  [[nodiscard]] std::string_view name_of_node(std::size_t node) const {
    return is_remote() ? std::string_view(options_.nodes[node].name) : "";
  }

  static bool is_answered(const Work& work) {
    return work.granted.job.purpose == Job::Purpose::list ? work.answer.recognised.has_value() : work.answer.ended;
  }

  [[nodiscard]] bool may_run(const Job& job) const {
    return stop_ == Stop::no || (stop_ == Stop::after_cleanup && fixtures_.is_due_cleanup(job.entry));
  }

  void cancel(int signal) {
    stop_ = std::max(stop_, Stop::after_cleanup);
    for (std::size_t slot = 0; slot < lanes_.size(); ++slot) {
      if (!is_idle(slot) && !may_run(lanes_[slot].works.front().granted.job))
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
    if (jobserver == nullptr || jobserver->may_start_beside(running_)) return true;
    pool_.wake_on(jobserver->descriptor());
    return false;
  }

  // A fixture's entry brings the executor that its fixture has.
  [[nodiscard]] bool needs_no_executor(const Job& job) const {
    const auto holder = fixtures_.holder_of(job.entry);
    return !may_run(job) || (holder && pool_.has_executor(*holder));
  }

  // A job that has lost a node avoids it, while another is up.
  [[nodiscard]] bool welcomes(std::size_t slot, const Job& job) const {
    const auto is_new = [&](std::size_t node) { return std::ranges::count(job.lost_on, node) == 0; };
    bool has_choice = false;
    for (std::size_t node = 0; node < options_.nodes.size(); ++node)
      has_choice |= is_new(node) && pool_.nodes().is_up(node);
    return pool_.is_ready(slot) && (!has_choice || is_new(pool_.nodes().node_of(slot)));
  }

  std::optional<GrantedJob> job_for(std::size_t slot) {
    const auto moved = std::ranges::find_if(
        moving_, [&](const GrantedJob& one) { return !may_run(one.job) || welcomes(slot, one.job); });
    if (moved != moving_.end()) {
      GrantedJob granted = std::move(*moved);
      moving_.erase(moved);
      return granted;
    }
    if (pool_.is_ready(slot)) return has_token() ? schedule_.take(slot) : std::nullopt;
    if (stop_ == Stop::no && !has_fixtures_) return std::nullopt;
    return schedule_.take(slot, [this](const Job& job) { return needs_no_executor(job); });
  }

  void dispatch() {
    if (is_over_) return;
    for (std::size_t slot = 0; slot < lanes_.size();) {
      if (fails_fast()) stop_ = std::max(stop_, Stop::after_cleanup);
      auto granted = is_idle(slot) ? job_for(slot) : std::nullopt;
      if (!granted && is_idle(slot) && !is_remote()) break;
      if (!granted) {
        ++slot;
      } else if (!may_run(granted->job) || !start(slot, *granted)) {
        retire(*granted);
      }
    }
    if (surroundings_.jobserver != nullptr) surroundings_.jobserver->keep_tokens_for(running_);
    if (running_ == 0) come_to_end();
  }

  void come_to_end() {
    if (is_remote() && (schedule_.has_jobs() || !moving_.empty())) {
      if (!pool_.nodes().is_hopeless()) return;
      was_given_up_ = true;
      break_run("no executor is left; `cordon resume` finishes the run");
      unreached_ = {Status::unresolved, Cause::executor_lost, Stage::unknown, last_failure_};
      stop_ = Stop::at_once;
    }
    std::size_t slot = 0;
    while (slot < lanes_.size() && !pool_.is_ready(slot)) ++slot;
    const auto diagnosis = stop_ == Stop::no && slot < lanes_.size() ? overlaps_.next_diagnosis() : std::nullopt;
    is_over_ = !diagnosis;
    if (is_over_) return pool_.shut_down();
    GrantedJob granted{*diagnosis, *claims_.grant(diagnosis->policy->claims)};
    start(slot, granted);
  }

  // Sends the slot its next jobs early, so that a round trip does not come between each two.
  void look_ahead(std::size_t slot) {
    const Lane& lane = lanes_[slot];
    if (is_idle(slot) || lane.is_withdrawing || options_.fail_fast || options_.total_memory > 0U ||
        !pool_.is_ready(slot))
      return;
    const auto shares = [&](const Job& job) { return may_share_grant(job, entries_[job.entry], options_.slots); };
    const Work& first = lane.works.front();
    const Schedule::Suits follows = [&](const Job& job) {
      const bool lists = job.purpose == Job::Purpose::list;
      return shares(job) && !(lists && planner_.awaits_shared_listing(job.entry)) &&
             sandbox_of(lists ? entries_[job.entry].overall_policy() : *job.policy, options_) == first.sandbox;
    };
    if (!shares(first.granted.job)) return;
    while (stop_ == Stop::no && moving_.empty() && lane.works.size() < pace_.depth(pool_.round_trip(slot))) {
      auto granted = schedule_.take_to_follow(slot, follows);
      if (!granted) return;
      if (!start(slot, *granted)) retire(*granted);
    }
  }

  // Jobs that wait behind a slow one are called back once another slot could take them.
  void watch_lanes() {
    bool has_spare_slot = false;
    for (std::size_t slot = 0; slot < lanes_.size(); ++slot) has_spare_slot |= is_idle(slot) && pool_.is_ready(slot);
    for (std::size_t slot = 0; slot < lanes_.size() && has_spare_slot; ++slot) {
      Lane& lane = lanes_[slot];
      if (lane.works.size() < 2 || pool_.now() - lane.works.front().started < pool_.round_trip(slot)) continue;
      if (!std::exchange(lane.is_withdrawing, true)) pool_.send(slot, Control{Control::Action::withdraw});
    }
    if (running_ > 0 || is_over_) last_busy_ = pool_.now();
    if (pool_.now() - last_busy_ > long_wait_for_nodes && !std::exchange(has_told_of_wait_, true)) {
      announce(event::Notice{"waiting for an executor to start"});
    }
  }

  // Returns the lane's latest jobs to the schedule.
  void take_back(std::size_t slot, std::size_t count) {
    std::deque<Work>& works = lanes_[slot].works;
    for (; count > 0 && works.size() > 1; --count, works.pop_back()) schedule_.give_back(works.back().granted);
    if (count == 0) return;
    const Work first = leave_lane(slot);
    overlaps_.on_finish(slot, first.granted.job);
    schedule_.give_back(first.granted);
  }

  // False when the job needs no executor.
  bool start(std::size_t slot, GrantedJob& granted) {
    const Job& job = granted.job;
    const Entry& entry = entries_[job.entry];
    Work work{.answer = Answer(std::max<std::size_t>(job.cases.size(), 1))};
    if (job.purpose == Job::Purpose::list) {
      auto program = planner_.begin(job.entry, fixtures_, claims_);
      if (!entry.after.empty()) builds_.forget();
      if (program && surroundings_.on_turn) surroundings_.on_turn(entry);
      if (!program) return false;
      send(slot, job.entry, request_to_list(std::move(*program), entry, options_), work);
    } else {
      Run run = request_to_run(granted, entry, ledger_.page(job.entry), options_);
      if (const auto folder = fixtures_.begin(job.entry)) {
        std::vector<std::string>& changes = run.program.environment;
        changes.insert(changes.begin(), {"TMPDIR=" + *folder, "TEST_TMPDIR=" + *folder});
      }
      const auto& take_over = surroundings_.take_over;
      if (take_over && take_over(job.entry, entry, ledger_.page(job.entry), run)) return false;
      work.number = run.number = ++requests_made_;
      send(slot, job.entry, std::move(run), work);
    }
    work.granted = std::move(granted);
    lanes_[slot].works.push_back(std::move(work));
    if (lanes_[slot].works.size() == 1) enter_lane(slot);
    return true;
  }

  template <typename ListOrRun>
  void send(std::size_t slot, std::size_t entry, ListOrRun request, Work& work) {
    Supervision& supervision = request.supervision;
    if (is_remote()) supervision.build = builds_.to_expect(request.program);
    work.patience = patience_for(request.program, supervision);
    if (FixtureBook::SharedExecutor* const shared = fixtures_.executor_of(entry)) {
      borrow_executor(slot, *shared, work);
      supervision.sandbox = shared->sandbox;
      if (is_remote()) supervision.fixture_folder = shared->folder;
      if constexpr (std::is_same_v<ListOrRun, Run>) {
        if (is_remote() && supervision.keep_processes) work.setup = request;
      }
    }
    work.sandbox = supervision.sandbox;
    pool_.send(slot, std::move(request));
  }

  // On another machine, a fixture that has no executor takes the slot's own, which is known to be there.
  void borrow_executor(std::size_t slot, FixtureBook::SharedExecutor& shared, Work& work) {
    if (!shared.holder) shared.holder = pool_.add_holder();
    if (!is_remote() || pool_.has_executor(*shared.holder)) return pool_.exchange(slot, *shared.holder);
    for (FixtureBook::Setup& setup : shared.setups) {
      setup.request.number = 0;
      setup.request.supervision.keep_files = false;
      pool_.send(slot, setup.request);
      work.setups_ahead.push_back(setup.exit_status);
      work.patience = {};
    }
  }

  static void take_news_of_setup(Work& work, const Report& report) {
    if (const auto* const end = std::get_if<ProcessEnded>(&report)) {
      const bool has_ended = end->ending == Ending::exited || end->ending == Ending::dismissed;
      work.lacks_fixture |= !has_ended || end->exit_status != work.setups_ahead.front();
    }
    if (std::holds_alternative<Done>(report)) work.setups_ahead.pop_front();
  }

  void return_executor(std::size_t slot, std::size_t entry, bool keeps_processes) {
    if (const auto shared = fixtures_.holder_of(entry)) return pool_.exchange(slot, *shared);
    if (!keeps_processes) return;
    const std::size_t holder = pool_.add_holder();
    pool_.exchange(slot, holder);
    fixtures_.hold(entry, holder);
  }

  // The lane's first job is now the one that runs.
  void enter_lane(std::size_t slot) {
    Work& work = lanes_[slot].works.front();
    const Job& job = work.granted.job;
    ++running_;
    work.started = pool_.now();
    pool_.set_patience(slot, stop_ == Stop::at_once ? patience_after_kill : work.patience);
    if (options_.diagnoses_overlaps && job.purpose != Job::Purpose::list) overlaps_.on_start(slot, job);
    if (may_run(job)) announce_start(slot, 0);
  }

  Work leave_lane(std::size_t slot) {
    std::deque<Work>& works = lanes_[slot].works;
    Work work = std::move(works.front());
    works.pop_front();
    if (!works.empty()) std::swap(work.granted.grant, works.front().granted.grant);
    --running_;
    pool_.set_patience(slot, {});
    announce(event::SlotIdle{slot});
    return work;
  }

  void finish(std::size_t slot) {
    Work work = leave_lane(slot);
    Job& job = work.granted.job;
    const bool keeps_processes = work.answer.facts.end.keeps_processes;
    pace_.note(work.answer.facts.end.duration);
    try {
      take_answer(slot, work);
    } catch (const UsageError& error) {
      refusal_ = error.what();
      kill_all();
    }
    return_executor(slot, job.entry, keeps_processes);
    overlaps_.on_finish(slot, job);
    if (!is_idle(slot)) enter_lane(slot);
    if (job.purpose == Job::Purpose::diagnose) {
      claims_.release(work.granted.grant);
    } else if (!job.following.empty() && may_run(job) && !fails_fast()) {
      job.cases = {job.following.back()};
      job.following.pop_back();
      job.lost_on.clear();
      pool_.is_ready(slot) ? void(start(slot, work.granted)) : moving_.push_back(std::move(work.granted));
    } else {
      retire(work.granted);
    }
    dispatch();
    if (is_remote()) look_ahead(slot);
    announce(event::Settled{});
  }

  void take_answer(std::size_t slot, Work& work) {
    const Job& job = work.granted.job;
    ProcessEnded& end = work.answer.facts.end;
    if (work.lacks_fixture && end.ending != Ending::cancelled) {
      work.answer = Answer(work.answer.asked);
      work.answer.cut_off(Ending::executor_lost, "its fixture's executor was lost, and the set-up failed on the next");
      pool_.send(slot, Control{Control::Action::quit});
    } else if (work.setup) {
      fixtures_.executor_of(job.entry)->setups.push_back({std::move(*work.setup), end.exit_status});
    }
    if (is_remote() && end.ending == Ending::not_spawned && !end.detail.empty()) {
      end.detail = fmt::format("on {}: {}", options_.nodes[pool_.node_in(slot)].name, end.detail);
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
    if (!schedule_.finish(granted)) return;
    const std::size_t entry = granted.job.entry;
    if (!ledger_.page(entry).listed && entries_[entry].state == Entry::State::filtered) planner_.settle_by_state(entry);
    if (stop_ == Stop::no) ledger_.close(entry);
    for (const std::size_t holder : fixtures_.end(entry, ledger_.page(entry).went_wrong)) pool_.release(holder);
  }

  std::vector<Entry> entries_;
  const RunOptions& options_;
  const RunSurroundings& surroundings_;
  RunResult result_{.variant = options_.variant, .may_be_empty = options_.may_be_empty};
  Ledger ledger_{entries_, options_, [this](const Event& event) { announce(event); }};
  ClaimBook claims_{options_.slots, allowed_processors(), options_.total_memory.value_or(0)};
  Schedule schedule_{entries_, claims_, options_.slots, options_.shuffle_seed, options_.past.get()};
  FixtureBook fixtures_{entries_, options_};
  Planner planner_{entries_, options_, ledger_, schedule_, [this](std::size_t entry, std::string_view text) {
                     notice(fmt::format("{}: {}", entries_[entry].suite, text));
                   }};
  FollowUp follow_up_{ledger_, schedule_, options_.fail_fast};
  Overlaps overlaps_{entries_, ledger_, options_.slots};
  Intake intake_{entries_,
                 options_,
                 ledger_,
                 claims_,
                 follow_up_,
                 overlaps_,
                 [this](std::string text) { notice(std::move(text)); },
                 [this](std::size_t slot, MoveFiles files) { move_files(slot, std::move(files)); }};
  ExecutorPool pool_{is_remote() ? options_.nodes : std::vector<Node>{{"", {options_.executor}, options_.slots}},
                     options_.node_timeout};
  std::vector<Lane> lanes_{options_.slots};
  std::size_t running_ = 0;  // lanes
  std::uint64_t requests_made_ = 0;
  Stop stop_ = Stop::no;
  bool is_over_ = false;
  bool was_given_up_ = false;
  std::optional<std::string> refusal_;
  std::optional<Verdict> unreached_;

  // For other machines.
  const bool has_fixtures_ = std::ranges::any_of(entries_, &Entry::has_fixtures);
  Builds builds_;
  Pace pace_;
  std::list<GrantedJob> moving_;  // which keep their grants while they wait for another executor
  std::set<std::size_t> lost_nodes_;
  std::set<std::size_t> failed_nodes_;
  std::string last_failure_;
  Duration last_busy_{};
  bool has_told_of_wait_ = false;
};

}  // namespace

RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings) {
  return Runner(std::move(entries), options, surroundings).run();
}

}  // namespace cordon
