#include "run/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <utility>

#include "isolation/processors.hpp"
#include "protocol/codec.hpp"
#include "run/artifacts.hpp"
#include "run/executor_pool.hpp"
#include "run/follow_up.hpp"
#include "run/overlaps.hpp"
#include "run/planner.hpp"
#include "run/requests.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

constexpr auto patience_after_kill = std::chrono::seconds(2);

class Runner final : public PoolListener {
 public:
  Runner(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings)
      : entries_(std::move(entries)), options_(options), surroundings_(surroundings) {
    if (!options.resource_spec.empty()) claims_.use_resources(load_resource_spec(options.resource_spec));
  }

  RunOutcome run() {
    result_.started = std::chrono::system_clock::now();
    pool_.run(*this);
    if (refusal_) throw UsageError(*refusal_);
    follow_up_.give_up();
    RunOutcome outcome;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      outcome.selected.push_back(!ledger_.page(entry).cases.empty());
      outcome.went_wrong.push_back(ledger_.page(entry).went_wrong);
    }
    if (const auto trouble = surroundings_.epilogue ? surroundings_.epilogue() : std::nullopt) break_run(*trouble);
    result_.suites = ledger_.close_all();
    result_.buckets = std::move(ledger_.buckets());
    result_.duration = pool_.now();
    if (surroundings_.review) surroundings_.review(result_);
    announce(event::RunFinished{result_});
    outcome.result = std::move(result_);
    return outcome;
  }

  void on_start() override {
    const auto will_run = std::count_if(entries_.begin(), entries_.end(),
                                        [](const Entry& entry) { return entry.state != Entry::State::filtered; });
    announce(event::RunStarted{options_.slots, static_cast<std::size_t>(will_run), options_.variant});
    for (const std::string& text : options_.notices) notice(text);
    dispatch();
  }

  void on_report(std::size_t slot, Report report) override {
    if (slot >= work_.size() || !work_[slot]) throw ProtocolError("a message out of turn");
    Answer& answer = work_[slot]->answer;
    if (std::holds_alternative<Done>(report)) {
      const bool is_listing = work_[slot]->granted.job.purpose == Job::Purpose::list;
      const bool complete = is_listing ? answer.recognised.has_value() : answer.ended;
      if (!complete && stop_ == Stop::no) throw ProtocolError("Done before its answer");
      return finish(slot);
    }
    if (const auto* const output = std::get_if<Printed>(&report); output != nullptr && output->live) {
      announce(event::CaseOutput{slot, output->stream, output->bytes});
    }
    const auto before = answer.facts.latest;
    answer.absorb(std::move(report));
    const auto latest = answer.facts.latest.value_or(0);
    if (latest == before.value_or(0)) return;
    if (before) work_[slot]->case_starts[latest] = pool_.now();
    announce_start(slot, latest);
  }

  void on_executor_lost(std::size_t slot, Ending ending, const std::string& why) override {
    if (!work_[slot]) return;
    work_[slot]->answer.cut_off(stop_ == Stop::at_once ? Ending::cancelled : ending, why);
    finish(slot);
  }

  void on_signal(int signal) override {
    if (result_.signal != 0) return kill_all();
    result_.signal = signal;
    cancel(signal == SIGINT ? SIGINT : SIGTERM);
  }

  void on_suspend() override { announce(event::Suspending{}); }

  void on_tick() override {
    const bool is_overdue = options_.run_timeout != Duration::zero() && pool_.now() > options_.run_timeout;
    if (is_overdue && !result_.broken && running() > 0) {
      break_run("--run-timeout ended the run");
      cancel(SIGTERM);
    }
    if (surroundings_.jobserver != nullptr) dispatch();
    announce(event::Tick{});
  }

 private:
  enum class Stop : std::uint8_t { no, after_cleanup, at_once };

  struct Work {
    GrantedJob granted;
    Answer answer;
    Duration started;
    std::map<std::size_t, Duration> case_starts;  // by place, for a case that followed another in its process
  };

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
    const Job& job = work_[slot]->granted.job;
    if (job.purpose != Job::Purpose::run && job.purpose != Job::Purpose::confirm) return;
    const std::string& name = place < job.cases.size() ? ledger_.at(job.entry, job.cases[place]).result.name
                                                       : work_[slot]->answer.facts.cases[place].found_name;
    announce(event::CaseStarted{slot, entries_[job.entry].reported_suite(), name});
  }

  [[nodiscard]] std::size_t running() const {
    return static_cast<std::size_t>(
        std::count_if(work_.begin(), work_.end(), [](const auto& work) { return work.has_value(); }));
  }

  [[nodiscard]] bool fails_fast() const { return options_.fail_fast && ledger_.has_failure(); }

  [[nodiscard]] bool may_run(const Job& job) const {
    return stop_ == Stop::no || (stop_ == Stop::after_cleanup && fixtures_.is_due_cleanup(job.entry));
  }

  void cancel(int signal) {
    stop_ = std::max(stop_, Stop::after_cleanup);
    for (std::size_t slot = 0; slot < work_.size(); ++slot) {
      if (work_[slot] && !may_run(work_[slot]->granted.job)) pool_.send(slot, Control{Control::Action::cancel, signal});
    }
  }

  void kill_all() {
    stop_ = Stop::at_once;
    for (std::size_t slot = 0; slot < work_.size(); ++slot) {
      if (work_[slot]) pool_.send(slot, Control{Control::Action::kill});
      pool_.set_patience(slot, patience_after_kill);
    }
  }

  bool has_token() {
    Jobserver* const jobserver = surroundings_.jobserver;
    if (jobserver == nullptr || jobserver->may_start_beside(running())) return true;
    pool_.wake_on(jobserver->descriptor());
    return false;
  }

  void dispatch() {
    for (std::size_t slot = 0; slot < work_.size();) {
      if (fails_fast()) stop_ = std::max(stop_, Stop::after_cleanup);
      if (work_[slot]) {
        ++slot;
        continue;
      }
      auto granted = has_token() ? schedule_.take(slot) : std::nullopt;
      if (!granted) break;
      if (!may_run(granted->job) || !start(slot, *granted)) retire(*granted);
    }
    if (surroundings_.jobserver != nullptr) surroundings_.jobserver->keep_tokens_for(running());
    if (running() > 0) return;
    auto diagnosis = stop_ == Stop::no ? overlaps_.next_diagnosis() : std::nullopt;
    if (!diagnosis) return pool_.shut_down();
    GrantedJob granted{*diagnosis, *claims_.grant(diagnosis->policy->claims)};
    start(0, granted);
  }

  // False when the job needs no executor.
  bool start(std::size_t slot, GrantedJob& granted) {
    const Job& job = granted.job;
    const Entry& entry = entries_[job.entry];
    if (job.purpose == Job::Purpose::list) {
      auto program = planner_.begin(job.entry, fixtures_, claims_);
      if (!program) return false;
      send(slot, job.entry, request_to_list(std::move(*program), entry, options_));
    } else {
      Run run = request_to_run(granted, entry, ledger_.page(job.entry), options_);
      if (const auto folder = fixtures_.begin(job.entry)) {
        std::vector<std::string>& changes = run.program.environment;
        changes.insert(changes.begin(), {"TMPDIR=" + *folder, "TEST_TMPDIR=" + *folder});
      }
      const auto& take_over = surroundings_.take_over;
      if (take_over && take_over(job.entry, entry, ledger_.page(job.entry), run)) return false;
      send(slot, job.entry, std::move(run));
      if (options_.diagnoses_overlaps) overlaps_.on_start(slot, job);
    }
    Answer answer(std::max<std::size_t>(job.cases.size(), 1));
    work_[slot].emplace(Work{std::move(granted), std::move(answer), pool_.now()});
    announce_start(slot, 0);
    return true;
  }

  template <typename ListOrRun>
  void send(std::size_t slot, std::size_t entry, ListOrRun request) {
    if (FixtureBook::SharedSandbox* const shared = fixtures_.sandbox_of(entry)) {
      if (!shared->holder) shared->holder = pool_.add_holder();
      pool_.exchange(slot, *shared->holder);
      request.supervision.sandbox = shared->sandbox;
    }
    const Duration patience = patience_for(request.program, request.supervision);
    pool_.send(slot, std::move(request));
    pool_.set_patience(slot, patience);
  }

  void finish(std::size_t slot) {
    Work work = *std::exchange(work_[slot], std::nullopt);
    const Job& job = work.granted.job;
    pool_.set_patience(slot, {});
    announce(event::SlotIdle{slot});
    if (const FixtureBook::SharedSandbox* const shared = fixtures_.sandbox_of(job.entry)) {
      pool_.exchange(slot, *shared->holder);
    } else if (work.answer.facts.end.keeps_processes) {
      const std::size_t holder = pool_.add_holder();
      pool_.exchange(slot, holder);
      fixtures_.hold(job.entry, holder);
    }
    try {
      if (job.purpose == Job::Purpose::list) {
        planner_.take_listing(job.entry, std::move(work.answer));
      } else if (work.answer.ended) {
        take_results(slot, work);
      }
    } catch (const UsageError& error) {
      refusal_ = error.what();
      kill_all();
    }
    overlaps_.on_finish(slot, job);
    if (job.purpose == Job::Purpose::diagnose) {
      claims_.release(work.granted.grant);
    } else if (Job& chain = work.granted.job; !chain.following.empty() && may_run(chain) && !fails_fast()) {
      chain.cases = {chain.following.back()};
      chain.following.pop_back();
      start(slot, work.granted);
    } else {
      retire(work.granted);
    }
    dispatch();
  }

  void retire(const GrantedJob& granted) {
    if (!schedule_.finish(granted)) return;
    const std::size_t entry = granted.job.entry;
    if (!ledger_.page(entry).listed && entries_[entry].state == Entry::State::filtered) planner_.settle_by_state(entry);
    if (stop_ == Stop::no) ledger_.close(entry);
    for (const std::size_t holder : fixtures_.end(entry, ledger_.page(entry).went_wrong)) pool_.release(holder);
  }

  void take_resource_spec(const std::string& path, Judgement& judgement) {
    Verdict& verdict = judgement.attempts[judgement.speaker]->verdict;
    try {
      if (verdict.status == Status::passed) claims_.use_resources(load_resource_spec(path));
    } catch (const UsageError& error) {
      verdict = {Status::unresolved, Cause::protocol, Stage::unknown, error.what()};
    }
  }

  static void place_on_timeline(std::size_t slot, const Work& work, Judgement& judgement) {
    for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
      std::optional<Attempt>& attempt = judgement.attempts[place];
      if (!attempt) continue;
      const auto start = work.case_starts.find(place);
      attempt->slot = static_cast<std::uint32_t>(slot);
      attempt->started = start == work.case_starts.end() ? work.started : start->second;
    }
  }

  void take_results(std::size_t slot, Work& work) {
    const Job& job = work.granted.job;
    ProcessFacts& facts = work.answer.facts;
    const Entry& entry = entries_[job.entry];
    const std::string kept = std::move(facts.end.kept_files);
    std::vector<std::string> found;
    for (std::size_t place = job.cases.size(); place < facts.cases.size(); ++place) {
      found.push_back(std::move(facts.cases[place].found_name));
    }
    facts.is_part = job.cases.size() < ledger_.page(job.entry).runnable ||
                    (!ledger_.page(job.entry).whole_program && !entry.discovered);
    Judgement judgement = judge(std::move(facts), *job.policy);
    if (job.purpose == Job::Purpose::diagnose) {
      if (const auto text = overlaps_.take_diagnosis(judgement)) notice(entry.reported_suite() + ": " + *text);
      return;
    }
    place_on_timeline(slot, work, judgement);
    if (!entry.writes_resource_spec.empty()) take_resource_spec(entry.writes_resource_spec, judgement);
    if (!kept.empty()) keep_artifacts(kept, job, judgement);
    follow_up_.take(job, std::move(judgement), std::move(found));
  }

  void keep_artifacts(const std::string& kept, const Job& job, Judgement& judgement) {
    std::string place;
    for (std::size_t index = 0; index < judgement.attempts.size(); ++index) {
      std::optional<Attempt>& attempt = judgement.attempts[index];
      if (!attempt || !is_bad(attempt->verdict.status) || attempt->verdict.status == Status::blocked) continue;
      const std::string& name = ledger_.at(job.entry, job.cases[index < job.cases.size() ? index : 0]).result.name;
      try {
        if (place.empty())
          place = store_artifacts(kept, options_.artifacts, entries_[job.entry].reported_suite(), name);
      } catch (const std::filesystem::filesystem_error& error) {
        notice(fmt::format("could not keep the files of {}: {}", name, error.what()));
        break;
      }
      attempt->artifacts = place;
    }
    if (std::filesystem::path(kept).filename().string().starts_with("kept-")) remove_tree(kept);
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
  ExecutorPool pool_{options_.executor, options_.slots};
  std::vector<std::optional<Work>> work_{options_.slots};
  Stop stop_ = Stop::no;
  std::optional<std::string> refusal_;
};

}  // namespace

RunOutcome run_entries(std::vector<Entry> entries, const RunOptions& options, const RunSurroundings& surroundings) {
  return Runner(std::move(entries), options, surroundings).run();
}

}  // namespace cordon
