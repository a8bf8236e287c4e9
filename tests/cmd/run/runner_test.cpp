#include "run/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "schedule/scheduler.hpp"
#include "scripted_dispatcher.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

using Names = std::vector<std::string>;

Entry scripted_entry(const std::string& suite, Names cases) {
  return {.suite = suite, .name = suite, .program = {.path = "/scripted/" + suite, .arguments = std::move(cases)}};
}

// A set-up, two users and a cleanup.
std::vector<Entry> entries_with_fixture() {
  std::vector<Entry> entries{scripted_entry("up", {"start"}), scripted_entry("use", {"a", "b"}),
                             scripted_entry("down", {"stop"})};
  entries[0].fixtures.sets_up = entries[1].fixtures.needs = entries[2].fixtures.cleans_up = {"server"};
  entries[1].after = {0};
  entries[2].after = {0, 1};
  return entries;
}

struct ScriptedRun {
  class Tally final : public Observer {
   public:
    explicit Tally(ScriptedRun& run) : run_(run) {}
    void observe(const Event& event, Duration /*now*/) override {
      if (const auto* const found = std::get_if<event::CasesFound>(&event)) run_.found += found->count;
      if (const auto* const one = std::get_if<event::CaseFinished>(&event)) run_.announced.push_back(one->result.name);
    }

   private:
    ScriptedRun& run_;
  };

  explicit ScriptedRun(std::vector<Entry> given) : entries(std::move(given)) {
    options.gets_second_opinions = false;
    observers.push_back(std::make_unique<Tally>(*this));
  }

  RunHooks hooks() {
    return {.observers = observers, .dispatcher = [this](const DispatchContext& context) {
              return std::make_unique<ScriptedDispatcher>(context, script);
            }};
  }

  // Such as "a failed assertion", for each case.
  Names run() {
    result = run_entries(entries, options, hooks()).result;
    Names verdicts;
    for (const SuiteResult& suite : result.suites) {
      for (const CaseResult& one : suite.cases) {
        const std::string_view cause = name_of(one.attempt().verdict.cause);
        verdicts.push_back(fmt::format("{} {}{}{}", one.name, name_of(one.status()), cause.empty() ? "" : " ", cause));
      }
    }
    return verdicts;
  }

  // The first time that the case is running, this happens before its reply.
  void when_running(const std::string& name, const std::function<void(ScriptedDispatcher&)>& act) {
    script.step = [name, act, has_acted = false](ScriptedDispatcher& dispatcher) mutable {
      const bool is_due = dispatcher.running(0) == name && !std::exchange(has_acted, true);
      is_due ? act(dispatcher) : dispatcher.reply(0);
    };
  }

  void fail(const std::string& culprit) {
    script.fate = [culprit](const std::string& name) { return name == culprit ? Fate::fails : Fate::passes; };
  }

  std::vector<Entry> entries;
  RunOptions options;
  ScriptedDispatcher::Script script;
  std::vector<std::unique_ptr<Observer>> observers;
  RunResult result;
  std::size_t found = 0;
  Names announced;
};

TEST_CASE("the runner retries a failure until it passes or has no retry left") {
  ScriptedRun run({scripted_entry("s", {"flaky", "broken", "sound"})});
  run.entries[0].policy.retries = 2;
  run.script.fate = [&](const std::string& name) {
    const bool is_first = std::ranges::count(run.script.started, name) == 1;
    return name == "broken" || (name == "flaky" && is_first) ? Fate::fails : Fate::passes;
  };
  CHECK(run.run() == Names{"flaky passed", "broken failed assertion", "sound passed"});
  CHECK(run.script.started == Names{"flaky", "flaky", "broken", "broken", "broken", "sound"});
  CHECK(run.result.suites[0].cases[0].flaky);
}

TEST_CASE("a signal cancels the running case and blocks the rest, and `resume` will run both") {
  ScriptedRun run({scripted_entry("s", {"a", "b", "c"})});
  run.when_running("b", [](ScriptedDispatcher& dispatcher) { dispatcher.listener.on_signal(SIGINT); });
  CHECK(run.run() == Names{"a passed", "b unresolved cancelled", "c blocked cancelled"});
  CHECK(exit_status(run.result) == 128 + SIGINT);
  const std::vector<CaseResult>& cases = run.result.suites[0].cases;
  CHECK((!cases[0].is_provisional && cases[1].is_provisional && cases[2].is_provisional));
}

TEST_CASE("with fail-fast the runner starts nothing after a failure") {
  ScriptedRun run({scripted_entry("s", {"a", "b", "c"}), scripted_entry("t", {"d"})});
  run.options.fail_fast = true;
  run.fail("b");
  CHECK(run.run() == Names{"a passed", "b failed assertion", "c blocked cancelled", "d not-run"});
  CHECK(run.script.started == Names{"a", "b"});
}

TEST_CASE("a fixture's cleanup runs whatever happens before it") {
  ScriptedRun run(entries_with_fixture());
  SECTION("its set-up fails") {
    run.fail("start");
    CHECK(run.run() == Names{"start failed assertion", "use blocked fixture", "stop passed"});
  }
  SECTION("a user fails fast") {
    run.options.fail_fast = true;
    run.fail("a");
    CHECK(run.run() == Names{"start passed", "a failed assertion", "b blocked cancelled", "stop passed"});
  }
  SECTION("the run is cancelled") {
    run.when_running("a", [](ScriptedDispatcher& dispatcher) { dispatcher.listener.on_signal(SIGTERM); });
    CHECK(run.run() == Names{"start passed", "a unresolved cancelled", "b blocked cancelled", "stop passed"});
  }
}

TEST_CASE("a paused run has set up the entry's fixture, and cleans up when it is finished") {
  ScriptedRun run(entries_with_fixture());
  Runner runner(run.entries, run.options, run.hooks());
  const std::optional<PausedEntry> paused = runner.run_until(1);
  REQUIRE(paused);
  CHECK(paused->results.cases.size() == 2);
  CHECK(run.script.started == Names{"start"});
  runner.finish();
  CHECK(run.script.started == Names{"start", "stop"});
}

TEST_CASE("the runner deals with a lost executor") {
  ScriptedRun run({scripted_entry("s", {"a", "b", "c"})});
  SECTION("whose job has had its attempt") {
    run.when_running("b", [](ScriptedDispatcher& dispatcher) { dispatcher.lose_job(0); });
    CHECK(run.run() == Names{"a passed", "b unresolved executor-lost", "c passed"});
  }
  SECTION("whose job starts over, with no trace in the report") {
    run.when_running("b", [](ScriptedDispatcher& dispatcher) { dispatcher.fail_over(0); });
    CHECK(run.run() == Names{"a passed", "b passed", "c passed"});
    CHECK(run.result.suites[0].cases[1].attempts.size() == 1);
  }
  SECTION("which was the last") {
    run.when_running("b", [](ScriptedDispatcher& dispatcher) {
      dispatcher.go_down();
      dispatcher.fail_over(0);
    });
    CHECK(run.run() == Names{"a passed", "b unresolved executor-lost", "c unresolved executor-lost"});
    CHECK((run.result.was_cut_short && run.result.broken));
  }
}

std::vector<Entry> random_programs(std::mt19937& random) {
  std::vector<Entry> entries = random() % 3 == 0 ? entries_with_fixture() : std::vector<Entry>();
  for (std::size_t count = 1 + random() % 4; count > 0; --count) {
    Names cases(1 + random() % 6);
    for (std::size_t index = 0; index < cases.size(); ++index) cases[index] = fmt::format("s{}.c{}", count, index);
    Policy& policy = entries.emplace_back(scripted_entry(fmt::format("s{}", count), cases)).policy;
    policy.isolation = std::array{Isolation::per_case, Isolation::batch, Isolation::program}.at(random() % 3);
    policy.restarts_after_crash = random() % 2 == 0;
    policy.retries = random() % 3 == 0 ? 2 : 0;
    policy.repeat = random() % 4 == 0 ? 2 : 1;
  }
  return entries;
}

TEST_CASE("under any order of replies and losses, every selected case gets exactly one result") {
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    ScriptedRun run(random_programs(random));
    run.options.slots = 1 + random() % 4;
    run.options.fail_fast = random() % 6 == 0;
    run.options.gets_second_opinions = random() % 2 == 0;
    run.options.filter = Filter("not *.c2");
    run.script.longest_queue = 1 + random() % 3;
    Names have_passed;
    run.script.fate = [&](const std::string& name) {
      if (random() % 5 == 0) return random() % 2 == 0 ? Fate::fails : Fate::crashes;
      have_passed.push_back(name);
      return Fate::passes;
    };
    const bool is_signalled = random() % 4 == 0;
    run.script.step = [&](ScriptedDispatcher& dispatcher) {
      const std::size_t slot = dispatcher.busy().at(random() % dispatcher.busy().size());
      switch (random() % 16) {
        case 0: return dispatcher.lose_job(slot);
        case 1:
        case 2: return dispatcher.fail_over(slot);
        case 3: return dispatcher.withdraw(slot), dispatcher.listener.on_vacancy();
        case 4: return is_signalled ? dispatcher.listener.on_signal(SIGINT) : dispatcher.listener.on_tick();
        default: return dispatcher.reply(slot);
      }
    };
    run.run();

    REQUIRE(run.result.suites.size() == run.entries.size());
    Names reported;
    for (std::size_t entry = 0; entry < run.entries.size(); ++entry) {
      const SuiteResult& suite = run.result.suites[entry];
      // An entry that was never listed is one case.
      Names selected = suite.framework.empty() ? Names{suite.name} : run.entries[entry].program.arguments;
      std::erase_if(selected, [](const std::string& name) { return name.ends_with(".c2"); });
      Names names;
      for (const CaseResult& one : suite.cases) {
        names.push_back(reported.emplace_back(one.name));
        REQUIRE((one.status() != Status::passed || std::ranges::count(have_passed, one.name) > 0));
        REQUIRE((one.status() != Status::not_run || run.options.fail_fast || is_signalled));
      }
      REQUIRE(names == selected);
    }
    REQUIRE(std::ranges::is_permutation(run.announced, reported));
    REQUIRE(run.found == reported.size());
  }
}

TEST_CASE("a job that is queued behind another inherits its slot, but holds its own memory") {
  const std::vector<Entry> entries(1);
  ResourcePool resources(1, {}, 100);
  Scheduler scheduler(entries, resources, 1, 0);
  const GrantedJob listing = *scheduler.take(0);
  for (const std::uint64_t memory : {10U, 60U, 50U}) {
    Job job{Job::Purpose::run, 0, listing.job.policy, {0}};
    job.memory = memory;
    scheduler.add(job);
  }
  scheduler.finish(listing);

  SlotQueues queues(1);
  queues.add(0, *scheduler.take(0));
  queues.add(0, *scheduler.take_to_follow(0, {}));
  scheduler.finish(queues.take_first(0).granted);
  CHECK(resources.is_full());
  CHECK_FALSE(scheduler.take_to_follow(0, {}));
  scheduler.finish(queues.take_first(0).granted);
  CHECK_FALSE(resources.is_full());
  CHECK(resources.grant_memory(100));
}

}  // namespace
}  // namespace cordon
