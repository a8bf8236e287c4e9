#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("Unity: each test has its own verdict, under RUN_TEST and a generated runner") {
  const std::string program = subject(GENERATE("unity_cases", "unity_optimised"));
  const std::string runner = GENERATE("plain", "generated");
  const RunOutcome run = run_cordon({program, "--no-rerun-alone", "--", runner});
  check_verdicts(run, {{"differs", "failed assertion"},
                       {"waits", "skipped"},
                       {"faults", "unresolved crash"},
                       {"exits", "unresolved no-done"},
                       {"untidy", "unresolved crash teardown"},
                       {"passes", "passed"},
                       {"fails_unheard", "failed assertion"}});
  CHECK(run["differs"].message == "cases.cpp:42: Expected 1 Was 2");
  CHECK(run["waits"].message == "cases.cpp:43: not yet");
  CHECK(run["faults"].has_frame("store_at_zero"));
  CHECK(run_cordon({program, "-k", "passes", "--", runner}).status == 0);
}

TEST_CASE("Unity: the fixture extension keeps its filter") {
  const RunOutcome run = run_cordon({subject("unity_cases"), "--", "fixture"});
  CHECK(run["TEST(Kept, faults)"].verdict == "unresolved crash");
  CHECK(run["TEST(Kept, passes)"].verdict == "passed");
  CHECK(run["TEST(Kept, waits)"].verdict == "skipped");
  CHECK(contains(run.out, ", 1 filtered in "));
}

TEST_CASE("Unity: a stripped program is recognised, and read from its output") {
  const Workspace workspace;
  REQUIRE(workspace.execute({"strip", "-o", "stripped", subject("unity_cases")}).status == 0);
  const RunOutcome run = run_cordon(workspace, {"./stripped", "--", "plain"});
  CHECK(contains(run.out, "it runs whole"));
  CHECK(run["differs"].verdict == "failed assertion");
  CHECK(run["stripped"].verdict == "unresolved crash");
  CHECK(run_cordon(workspace, {"./stripped", "--", "silent"})["stripped"].verdict == "unresolved no-done");
}

}  // namespace
}  // namespace cordon::testing
