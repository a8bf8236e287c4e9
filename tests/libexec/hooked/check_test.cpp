#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_check(const Words& suites, const Words& options = {}, const Words& environment = {}) {
  return run_cordon(options + Words{subject("check_cases"), "--no-rerun-alone", "--"} + suites, environment);
}

TEST_CASE("Check: each test has its own verdict and stack, with forks or without") {
  const auto [option, variable] = GENERATE(table<std::string, std::string>({{"--attach=start", "CK_FORK"},
                                                                            {"--attach=start", "CK_FORK=no"},
                                                                            {"--attach=late", "CK_FORK"},
                                                                            {"--isolate=case", "CK_FORK"}}));
  const RunOutcome run = run_check({"mixed", "fixtures"}, {option}, {variable});
  check_verdicts(run, {{"mixed/core/differs", "failed assertion test"},
                       {"mixed/core/faults", "unresolved crash test"},
                       {"mixed/core/exits", "unresolved no-done test"},
                       {"mixed/core/passes", "passed"},
                       {"mixed/core/is_even/1", "failed assertion test"},
                       {"mixed/core/is_even/2", "passed"},
                       {"fixtures/once/is_prepared", "passed"},
                       {"fixtures/unchecked/passes", "unresolved assertion setup"},
                       {"fixtures/unchecked/differs", "unresolved assertion setup"},
                       {"fixtures/setup/passes", "unresolved assertion setup"},
                       {"fixtures/teardown/passes", "unresolved assertion teardown"}});
  CHECK(contains(run["mixed/core/differs"].message, "cases.cpp:"));
  CHECK(run["mixed/core/faults"].has_frame("store_at_zero"));
  CHECK(run["mixed/core/exits"].has_frame("exits"));
  CHECK(contains(run["mixed/core/passes"].out, "all is well"));
}

TEST_CASE("Check: only the expected signal or exit passes") {
  const RunOutcome run = run_check({"expected"});
  check_verdicts(run, {{"expected/ends/faults_again", "unresolved crash test"},
                       {"expected/ends/raises", "passed"},
                       {"expected/ends/faults", "unresolved crash test"},
                       {"expected/ends/passes", "failed assertion test"},
                       {"expected/ends/exits", "passed"}});
  CHECK(run["expected/ends/faults_again"].has_frame("release_twice"));
  CHECK(run["expected/ends/faults"].has_frame("store_at_zero"));
}

TEST_CASE("Check: a hang has its stack, whichever timeout ends it") {
  const auto [suite, timeout] = GENERATE(table<std::string, std::string>({{"impatient", "60s"}, {"patient", "2s"}}));
  const RunOutcome run = run_check({suite}, {"--timeout", timeout});
  check_verdicts(run, {{suite + "/hung/hangs", "unresolved timeout test"}, {suite + "/next/passes", "passed"}});
  CHECK(run[suite + "/hung/hangs"].has_frame("block_for_ever"));
}

TEST_CASE("Check: a filter selects one iteration, and Check's own filters hold") {
  CHECK(run_check({"mixed"}, {"-k", "*/is_even/2"}).status == 0);
  CHECK(run_check({"mixed"}, {"-k", "*/is_even/1"}).status == 1);
  const RunOutcome run = run_check({"mixed", "fixtures"}, {}, {"CK_RUN_CASE=once"});
  CHECK(run.status == 0);
  CHECK(run["fixtures/once/is_prepared"].verdict == "passed");
}

TEST_CASE("Check: a stripped program is one case, which its summary can fail") {
  const Workspace workspace;
  REQUIRE(workspace.execute({"strip", "-o", "stripped", subject("check_cases")}).status == 0);
  const RunOutcome run = run_cordon(workspace, {"./stripped", "--", "mixed"});
  CHECK(run["stripped"].verdict == "failed assertion");
  CHECK(contains(run["stripped"].message, "differs"));
  CHECK(contains(run.out, "run function was not found"));
}

}  // namespace
}  // namespace cordon::testing
