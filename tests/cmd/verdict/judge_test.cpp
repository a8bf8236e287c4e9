#include "verdict/judge.hpp"

#include <algorithm>
#include <random>

#include "support/catch.hpp"
#include "verdict/expectations.hpp"
#include "verdict/retry_policy.hpp"

namespace cordon {
namespace {

using Words = std::vector<std::string>;

std::string words_for(const Verdict& verdict) {
  std::string text(name_of(verdict.status));
  for (const std::string_view word : {name_of(verdict.cause), name_of(verdict.stage)}) {
    if (!word.empty()) text.append(" ").append(word);
  }
  return text;
}

Words verdicts(const ProcessFacts& facts, const Policy& policy = {}) {
  Words all;
  for (const auto& attempt : judge(facts, policy).attempts)
    all.push_back(attempt ? words_for(attempt->verdict) : "again");
  return all;
}

CaseFacts ended(Outcome outcome, std::vector<Failure> failures = {}) {
  return {.started = true, .outcome = outcome, .failures = std::move(failures)};
}

const CaseFacts passed = ended(Outcome::passed);
const CaseFacts begun{.started = true};
const CaseFacts untouched{};

Failure failure_in(Stage stage) { return {Failure::Kind::assertion, stage, "sum.cpp:3: 2 != 3"}; }

ProcessEnded exited(int status, Progress progress = Progress::done) {
  return {.exit_status = status, .clean_status = status == 0, .progress = progress};
}

ProcessEnded crashed(Progress progress = Progress::before_done, Stage stage = Stage::unknown) {
  return {.ending = Ending::crashed, .progress = progress, .stage = stage, .detail = "SIGSEGV"};
}

ProcessFacts process(std::vector<CaseFacts> cases, ProcessEnded end) {
  ProcessFacts facts{.cases = std::move(cases), .end = std::move(end)};
  for (std::uint32_t index = 0; index < facts.cases.size(); ++index) {
    if (facts.cases[index].started) facts.latest = index;
  }
  return facts;
}

ProcessFacts plain(int status) { return process({begun}, exited(status, Progress::no_report)); }

TEST_CASE("a plain program is judged by its exit status") {
  CHECK(verdicts(plain(0)) == Words{"passed"});
  CHECK(verdicts(plain(1)) == Words{"failed exit-code"});
  CHECK(verdicts(plain(77)) == Words{"skipped"});
  CHECK(verdicts(plain(99)) == Words{"unresolved exit-code"});
}

TEST_CASE("a pass needs the report to name the case, to show its end, and the exit status to agree") {
  CHECK(verdicts(process({passed}, exited(0))) == Words{"passed"});
  CHECK(verdicts(process({untouched}, exited(0))) == Words{"unresolved protocol"});
  CHECK(verdicts(process({begun}, exited(0))) == Words{"unresolved protocol"});
  CHECK(verdicts(process({passed}, exited(1))) == Words{"failed exit-code"});
  CHECK(verdicts(process({passed}, exited(0, Progress::before_done))) == Words{"unresolved no-done"});
  CHECK(verdicts(process({ended(Outcome::failed)}, exited(0))) == Words{"failed assertion"});
}

TEST_CASE("stages decide between failed and unresolved") {
  const auto with = [](Outcome outcome, std::vector<Failure> failures) {
    return verdicts(process({ended(outcome, std::move(failures))}, exited(1))).front();
  };
  CHECK(with(Outcome::skipped, {failure_in(Stage::setup)}) == "unresolved assertion setup");
  CHECK(with(Outcome::passed, {failure_in(Stage::teardown)}) == "unresolved assertion teardown");
  CHECK(with(Outcome::failed, {failure_in(Stage::teardown), failure_in(Stage::test)}) == "failed assertion test");
}

TEST_CASE("an exit before Done is no-done, whatever follows it") {
  ProcessEnded end = crashed();
  end.exit_entered = true;
  CHECK(verdicts(process({begun}, end)) == Words{"unresolved no-done"});
  end.progress = Progress::done;
  CHECK(verdicts(process({passed}, end)) == Words{"unresolved crash"});
}

TEST_CASE("a crash in a shared process is laid to one case") {
  CHECK(verdicts(process({passed, begun, untouched}, crashed())) ==
        Words{"passed", "unresolved crash", "blocked crash"});
  CHECK(verdicts(process({passed, untouched}, crashed(Progress::before_done, Stage::setup))) ==
        Words{"passed", "unresolved crash setup"});
  CHECK(verdicts(process({passed, untouched}, crashed(Progress::before_done, Stage::teardown))) ==
        Words{"unresolved crash teardown", "blocked crash"});
  CHECK(verdicts(process({ended(Outcome::unconfirmed), begun}, crashed())) == Words{"again", "unresolved crash"});
}

TEST_CASE("a crash keeps earlier failures") {
  const Judgement judgement = judge(process({{.started = true, .failures = {failure_in(Stage::test)}}}, crashed()), {});
  CHECK(judgement.attempts[0]->verdict.message == "SIGSEGV\nsum.cpp:3: 2 != 3");
}

TEST_CASE("set-up and teardown commands are stages") {
  const auto with = [](ProcessFacts facts, Stage stage, int status) {
    facts.failed_stages.push_back(exited(status, Progress::no_report));
    facts.failed_stages.back().stage = stage;
    return verdicts(facts);
  };
  const ProcessFacts unstarted = process({untouched, untouched}, {.ending = Ending::not_spawned});
  CHECK(with(unstarted, Stage::setup, 1) == Words(2, "unresolved exit-code setup"));
  CHECK(with(unstarted, Stage::setup, 77) == Words(2, "skipped setup"));
  CHECK(with(plain(0), Stage::teardown, 1) == Words{"unresolved exit-code teardown"});
  CHECK(with(plain(3), Stage::teardown, 1) == Words{"failed exit-code"});
}

TEST_CASE("an expected failure is a failure, not a crash") {
  const auto expecting = [](Verdict verdict) {
    apply_expected_failure(verdict);
    return words_for(verdict);
  };
  CHECK(expecting({Status::failed, Cause::assertion}) == "passed");
  CHECK(expecting({Status::passed}) == "failed unexpected-pass");
  CHECK(expecting({Status::unresolved, Cause::crash}) == "unresolved crash");
  CHECK(expecting({Status::failed, Cause::sanitizer}) == "failed sanitizer");
}

ProcessFacts random_process(std::mt19937& random) {
  const auto below = [&](unsigned bound) { return static_cast<std::uint8_t>(random() % bound); };
  std::vector<CaseFacts> cases(1U + below(4));
  for (CaseFacts& one : cases) {
    one.started = below(5) != 0;
    if (one.started && below(5) != 0) one.outcome = below(2) == 0 ? Outcome::passed : Outcome{below(4)};
    if (below(8) == 0) one.failures.push_back({Failure::Kind{below(5)}, Stage{below(4)}, "text"});
  }
  ProcessEnded end = exited(below(3) == 0 ? below(3) : 0, below(3) == 0 ? Progress::before_done : Progress::done);
  if (below(3) == 0) end.ending = Ending{below(7)};
  if (below(10) == 0) end.sanitizer = SanitizerStop{below(3)};
  end.exit_entered = below(2) == 0;
  end.stage = Stage{below(4)};
  return process(std::move(cases), std::move(end));
}

TEST_CASE("whatever the facts, nothing broken is green") {
  std::mt19937 random(2026);
  int green_runs = 0;
  for (int round = 0; round < 20'000; ++round) {
    const ProcessFacts facts = random_process(random);
    const Judgement judgement = judge(facts, {});
    bool is_green = true;
    bool holds = judgement.attempts.size() == facts.cases.size();
    for (std::size_t index = 0; index < facts.cases.size(); ++index) {
      if (!judgement.attempts[index]) continue;
      const Verdict& verdict = judgement.attempts[index]->verdict;
      const CaseFacts& one = facts.cases[index];
      is_green &= !is_bad(verdict.status);
      holds &= verdict.status != Status::passed || (one.outcome == Outcome::passed && one.failures.empty());
      holds &= verdict.status != Status::blocked || !one.started;
      holds &= is_bad(verdict.status) == (verdict.cause != Cause::none);
      holds &= verdict.status != Status::filtered && verdict.status != Status::not_run;
      holds &= verdict.status != Status::failed || verdict.stage == Stage::test || verdict.stage == Stage::unknown;
    }
    const ProcessEnded& end = facts.end;
    holds &= !is_green || (end.ending == Ending::exited && end.progress == Progress::done && end.exit_status == 0 &&
                           end.sanitizer == SanitizerStop::none);
    if (!holds) FAIL("round " << round);
    green_runs += is_green ? 1 : 0;
  }
  CHECK(green_runs > 100);
}

TEST_CASE("cordon fails what ctest fails, and passes a plain program that it passes") {
  using Kind = OutputPattern::Kind;
  for (unsigned bits = 0; bits < 3U << 7; ++bits) {
    const auto bit = [&](unsigned place) { return (bits >> place & 1) != 0; };
    const int status = std::array{0, 1, 5}.at(bits >> 7);
    Policy policy{{.expectation = {5, std::nullopt, RunnerTerms{"ctest"}, bit(0)}}};
    ProcessFacts facts = plain(status);
    for (const Kind kind : {Kind::pass, Kind::fail, Kind::skip}) {
      const unsigned place = 1 + 2 * static_cast<unsigned>(kind);
      if (!bit(place)) continue;
      if (bit(place + 1)) facts.end.matched.push_back(static_cast<std::uint32_t>(policy.expectation.patterns.size()));
      policy.expectation.patterns.push_back({kind});
    }
    const bool skips = status == 5 || (bit(5) && bit(6));
    const bool succeeds = !(bit(3) && bit(4)) && (bit(1) ? bit(2) : status == 0);
    const Status wanted = skips ? Status::skipped : succeeds != bit(0) ? Status::passed : Status::failed;
    CAPTURE(bits);
    CHECK(judge(facts, policy).attempts[0]->verdict.status == wanted);

    facts.end.ending = Ending::crashed;
    CHECK(verdicts(facts, policy) == Words{"unresolved crash"});
  }
}

TEST_CASE("evidence that ctest ignores still counts, and says so") {
  const Policy policy{{.expectation = {std::nullopt, std::nullopt, RunnerTerms{"ctest"}}}};
  for (const ProcessFacts& facts :
       {process({begun}, exited(0, Progress::before_done)), process({ended(Outcome::failed)}, exited(0))}) {
    const Verdict verdict = judge(facts, policy).attempts[0]->verdict;
    CHECK(is_bad(verdict.status));
    CHECK(verdict.message.find("ctest would not fail this") != std::string::npos);
  }
}

TEST_CASE("a suite's status follows from its cases', in every combination") {
  for (unsigned present = 1; present < 1U << all_statuses.size(); ++present) {
    Counts counts;
    const auto has = [&](Status status) { return (present >> static_cast<unsigned>(status) & 1) != 0; };
    const auto only = [&](Status status) { return present == 1U << static_cast<unsigned>(status); };
    for (const Status status : all_statuses) {
      if (has(status)) counts.add(status);
    }
    const SuiteStatus status = suite_status(counts);
    CAPTURE(present);
    CHECK((status == SuiteStatus::error) ==
          (has(Status::unresolved) || (has(Status::blocked) && !has(Status::failed))));
    CHECK((status == SuiteStatus::failed) == (has(Status::failed) && !has(Status::unresolved)));
    CHECK((status == SuiteStatus::skipped) == only(Status::skipped));
    CHECK((status == SuiteStatus::filtered) == only(Status::filtered));
    const bool is_listed = has(Status::not_run) && has(Status::skipped) && counts.total() == 2;
    CHECK((status == SuiteStatus::not_run) == (only(Status::not_run) || is_listed));
  }
}

TEST_CASE("a closing pass speaks for a round, and the worst round for the case") {
  const Verdict pass{Status::passed};
  const Verdict fail{Status::failed, Cause::assertion};
  const Verdict crash{Status::unresolved, Cause::crash};
  const auto outcome = [](const std::vector<std::vector<Verdict>>& rounds) {
    AttemptTally tally;
    CaseResult result;
    for (const std::vector<Verdict>& round : rounds) {
      for (const Verdict& verdict : round) tally.add({verdict}, result);
      tally.end_round(result);
    }
    return words_for(result.attempt().verdict) + (result.flaky ? ", flaky" : "");
  };
  CHECK(outcome({{fail, pass}}) == "passed, flaky");
  CHECK(outcome({{crash, fail}}) == "unresolved crash");
  CHECK(outcome({{fail, {Status::skipped}}}) == "failed assertion");
  CHECK(outcome({{{Status::blocked, Cause::crash}, pass}}) == "passed");
  CHECK(outcome({{{Status::failed, Cause::sanitizer}, pass}}) == "failed sanitizer");
  CHECK(outcome({{pass}, {fail}, {pass}}) == "failed assertion");
  CHECK(outcome({{fail, pass}, {crash}}) == "unresolved crash");
}

}  // namespace
}  // namespace cordon
