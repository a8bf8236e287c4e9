#include "run/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "protocol/codec.hpp"
#include "run/answer.hpp"
#include "run/executor_pool.hpp"
#include "run/judge.hpp"
#include "run/ledger.hpp"
#include "run/schedule.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// Listing starts the program and then visits every case.
constexpr auto extra_time_to_list = 5s;
// Reading the debug information of a huge program, or removing a huge folder.
constexpr auto extra_time_for_executor = 120s;
constexpr auto patience_after_kill = 2s;

class Runner final : public PoolListener {
 public:
  Runner(std::span<const Entry> entries, const RunOptions& options,
         std::span<const std::unique_ptr<Observer>> observers)
      : entries_(entries),
        options_(options),
        observers_(observers),
        pool_(options.executor, options.slots),
        ledger_(
            entries, options.filter, [this](const Event& event) { announce(event); }, options.keeps_output),
        schedule_(entries.size(), options.slots),
        work_(options.slots) {}

  RunResult run() {
    result_.started = std::chrono::system_clock::now();
    pool_.run(*this);
    if (!refusal_.empty()) {
      announce(event::Suspending{});
      throw UsageError(refusal_);
    }
    result_.suites = ledger_.close_all();
    result_.duration = pool_.now();
    announce(event::RunFinished{result_});
    return std::move(result_);
  }

  void on_start() override {
    announce(event::RunStarted{options_.slots});
    dispatch();
  }

  void on_report(std::size_t slot, Report report) override {
    if (!work_[slot]) throw ProtocolError("a message out of turn");
    Work& work = *work_[slot];
    if (std::holds_alternative<Done>(report)) {
      const bool complete = work.job.is_listing() ? work.answer.recognised.has_value() : work.answer.ended;
      if (!complete && result_.signal == 0 && refusal_.empty()) throw ProtocolError("Done before its answer");
      return finish(slot);
    }
    if (const auto* const output = std::get_if<Output>(&report); output != nullptr && output->live) {
      announce(event::CaseOutput{slot, output->stream, output->bytes});
    }
    const auto before = work.answer.facts.latest.value_or(0);
    work.answer.absorb(std::move(report));
    if (const auto latest = work.answer.facts.latest.value_or(0); latest != before) announce_start(slot, latest);
  }

  void on_executor_lost(std::size_t slot, Ending ending, const std::string& why) override {
    if (!work_[slot]) return;
    work_[slot]->answer.cut_off(ending, why);
    finish(slot);
  }

  void on_signal(int signal) override {
    if (result_.signal != 0) {
      pool_.send_to_all({Control::Action::kill});
      for (std::size_t slot = 0; slot < work_.size(); ++slot) pool_.set_patience(slot, patience_after_kill);
      return;
    }
    result_.signal = signal;
    stopping_ = true;
    pool_.send_to_all({Control::Action::cancel, signal == SIGINT ? SIGINT : SIGTERM});
  }

  void on_suspend() override { announce(event::Suspending{}); }
  void on_tick() override { announce(event::Tick{}); }

 private:
  struct Work {
    Job job;
    Answer answer;
  };

  void announce(const Event& event) {
    const Duration now = pool_.now();
    for (const auto& observer : observers_) observer->observe(event, now);
  }

  void notice(std::size_t entry, std::string_view text) {
    announce(event::Notice{result_.notices.emplace_back(fmt::format("{}: {}", entries_[entry].suite, text))});
  }

  void announce_start(std::size_t slot, std::uint32_t place) {
    const Job& job = work_[slot]->job;
    announce(event::CaseStarted{slot, entries_[job.entry].suite,
                                ledger_.page(job.entry).cases[job.cases[place]].result.name});
  }

  void dispatch() {
    for (std::size_t slot = 0; slot < work_.size() && !stopping_; ++slot) {
      while (!work_[slot]) {
        auto job = schedule_.take(slot);
        if (!job) break;
        start(slot, std::move(*job));
      }
    }
    if (std::none_of(work_.begin(), work_.end(), [](const auto& work) { return work.has_value(); })) pool_.shut_down();
  }

  void start(std::size_t slot, Job job) {
    const Entry& entry = entries_[job.entry];
    if (job.is_listing() && !options_.filter.may_select_from(entry.suite)) {
      ledger_.enter_listing(job.entry, {}, {});
      schedule_.finish(job);
      return;
    }
    Supervision supervision{.timeout = entry.policy.timeout,
                            .grace = entry.policy.grace,
                            .tracing = options_.tracing,
                            .live = options_.live && !job.is_listing(),
                            .output_limit = options_.output_limit};
    const bool has_timeout = supervision.timeout != Duration::zero();
    if (job.is_listing()) {
      if (has_timeout) supervision.timeout += extra_time_to_list;
      pool_.send(slot, List{entry.program, supervision});
    } else {
      pool_.send(slot, request_to_run(job, supervision));
    }
    pool_.set_patience(slot, has_timeout ? supervision.timeout + supervision.grace + extra_time_for_executor : 0s);
    Answer answer(std::max<std::size_t>(job.cases.size(), 1));
    work_[slot].emplace(Work{std::move(job), std::move(answer)});
    if (!work_[slot]->job.is_listing()) announce_start(slot, 0);
  }

  Run request_to_run(const Job& job, const Supervision& supervision) {
    const Ledger::Page& page = ledger_.page(job.entry);
    Run run{entries_[job.entry].program, page.framework, page.dialect};
    for (const std::uint32_t index : job.cases) run.cases.push_back(page.cases[index].id);
    run.whole_program = page.whole_program && job.cases.size() == page.runnable;
    const bool only_process = job.cases.size() == page.runnable && options_.fastest.route != Route::exec;
    run.fastest = only_process ? Launch{Route::exec, "it needs only one process"} : options_.fastest;
    run.supervision = supervision;
    return run;
  }

  void finish(std::size_t slot) {
    Work work = *std::exchange(work_[slot], std::nullopt);
    pool_.set_patience(slot, {});
    announce(event::SlotIdle{slot});
    if (work.job.is_listing()) {
      take_listing(work.job.entry, std::move(work.answer));
    } else if (work.answer.ended) {
      take_results(work.job, std::move(work.answer.facts));
    }
    if (schedule_.finish(work.job) && !stopping_) ledger_.close(work.job.entry);
    dispatch();
  }

  void take_listing(std::size_t entry, Answer answer) {
    if (answer.facts.end.ending == Ending::cancelled || (!answer.recognised && !answer.ended)) return;
    const Recognised recognised = answer.recognised.value_or(Recognised{Recognised::Result::broken});
    if (recognised.result == Recognised::Result::refused) {
      refusal_ = fmt::format("{}: {}", entries_[entry].suite, recognised.notice);
      stopping_ = true;
      return pool_.send_to_all({Control::Action::kill});
    }
    if (!recognised.notice.empty()) notice(entry, recognised.notice);
    if (recognised.result == Recognised::Result::broken) {
      Policy policy = entries_[entry].policy;
      policy.timeout += extra_time_to_list;
      ledger_.enter_failure(entry, recognised.framework, judge_broken_listing(std::move(answer.facts), policy));
      stopping_ |= options_.fail_fast;
      return;
    }
    if (recognised.result == Recognised::Result::listed && answer.listed.empty()) notice(entry, "it has no cases");
    ledger_.enter_listing(entry, recognised, std::move(answer.listed));
    if (!options_.list_only) plan(entry);
  }

  void plan(std::size_t entry) {
    const Ledger::Page& page = ledger_.page(entry);
    const bool shares = entries_[entry].policy.isolation == Isolation::program;
    Job shared{entry};
    for (std::uint32_t index = 0; index < page.cases.size(); ++index) {
      const Availability availability = page.cases[index].availability;
      if (availability == Availability::disabled) continue;
      if (shares && (page.whole_program || availability == Availability::runnable)) {
        shared.cases.push_back(index);
      } else {
        schedule_.add({entry, {index}});
      }
    }
    if (!shared.cases.empty()) schedule_.add_first(std::move(shared));
  }

  // A shared process is repeated whole, so that a case which fails after others fails again.
  void take_results(const Job& job, ProcessFacts facts) {
    std::vector<std::optional<Attempt>> attempts = judge(std::move(facts), entries_[job.entry].policy);
    bool again = false;
    std::vector<std::uint32_t> unconfirmed;
    for (std::size_t place = 0; place < attempts.size(); ++place) {
      const std::uint32_t index = job.cases[place];
      const Ledger::Case& one = ledger_.page(job.entry).cases[index];
      if (one.concluded) continue;
      if (!attempts[place]) {
        unconfirmed.push_back(index);
        continue;
      }
      again |= ledger_.enter_attempt(job.entry, index, std::move(*attempts[place]));
      stopping_ |= options_.fail_fast && one.tally.has_failed();
    }
    if (again) return schedule_.add_first(job);
    for (const std::uint32_t index : unconfirmed) schedule_.add({job.entry, {index}});
  }

  std::span<const Entry> entries_;
  const RunOptions& options_;
  std::span<const std::unique_ptr<Observer>> observers_;
  ExecutorPool pool_;
  Ledger ledger_;
  Schedule schedule_;
  std::vector<std::optional<Work>> work_;
  RunResult result_;
  bool stopping_ = false;
  std::string refusal_;
};

}  // namespace

RunResult run_entries(std::span<const Entry> entries, const RunOptions& options,
                      std::span<const std::unique_ptr<Observer>> observers) {
  return Runner(entries, options, observers).run();
}

}  // namespace cordon
