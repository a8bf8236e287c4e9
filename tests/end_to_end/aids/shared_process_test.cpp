// One case must not hide or excuse another with which it shares a process.
#include <csignal>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

void write_tree(const Workspace& workspace, const std::string& filter, const std::string& properties = "") {
  workspace.write("tree/CTestTestfile.cmake", fmt::format(R"(
    add_test(all "{}" --gtest_filter={})
    set_tests_properties(all PROPERTIES TIMEOUT 1 {}))",
                                                          subject("gtest_whole"), filter, properties));
}

std::size_t count_of(const RunOutcome& run, const std::string& status) {
  return static_cast<std::size_t>(std::ranges::count(run.suites.at(0).cases, status, &ReportedCase::status));
}

TEST_CASE("a whole entry goes on after a crash, an early exit and a hang") {
  const std::string properties = GENERATE("", "PASS_REGULAR_EXPRESSION never", "FAIL_REGULAR_EXPRESSION never");
  CAPTURE(properties);
  const Workspace workspace;
  write_tree(workspace, "Chain.*", properties);
  const RunOutcome run = run_cordon(workspace, {"tree"});
  check_verdicts(run, {{"Chain.First", "passed"},
                       {"Chain.Crashes", "unresolved crash test"},
                       {"Chain.Fails", "failed assertion"},
                       {"Chain.Quits", "unresolved no-done test"},
                       {"Chain.Hangs", "unresolved timeout test"},
                       {"Chain.Last", "passed"}});
  CHECK(run["Chain.Last"].attempts.empty());
}

TEST_CASE("an explicit --isolate program blocks the rest of a whole entry") {
  const Workspace workspace;
  write_tree(workspace, "Chain.*");
  CHECK(count_of(run_cordon(workspace, {"tree", "--isolate", "program"}), "blocked") == 4);
}

TEST_CASE("hangs in a whole entry add three timeouts at most") {
  const Workspace workspace;
  write_tree(workspace, "Many*");
  const RunOutcome run = run_cordon(workspace, {"tree", "--timeout-scale", "0.3", "--no-rerun-alone"});
  CHECK(count_of(run, "unresolved") == 4);
  CHECK(count_of(run, "blocked") == 6);
}

TEST_CASE("a tolerated failure does not excuse another case's bad exit") {
  const std::string tolerance = GENERATE("quarantine = 'known'", "expect_failure = true");
  const std::string isolation = GENERATE("batch", "program");
  const std::string habit = GENERATE("", "status-1", "mended");
  CAPTURE(tolerance, isolation, habit);
  const Workspace workspace;
  workspace.write("cordon.toml", fmt::format("[[program]]\npath = '{}'\n[[override]]\nfilter = 'Exit.IsKnown'\n{}\n",
                                             subject("gtest_whole"), tolerance));
  const Words options{"--isolate", isolation, "-j1"};
  const RunOutcome run = run_cordon(workspace, options + Words{"-k", "Exit.*"}, {"HABITS=" + habit});
  CHECK(run.status == 1);
  CHECK(run["Exit.Spoils"].verdict == "failed exit-code");
  CHECK(run["Exit.IsInnocent"].verdict == "passed");
  CHECK(run_cordon(workspace, options + Words{"-k", "Exit.Is*"}).status == 0);
}

TEST_CASE("a tolerated TAP point explains the usual status, and no other") {
  const int status = GENERATE(1, 7);
  const Workspace workspace;
  workspace.script("points.t", fmt::format("echo 1..2; echo ok 1 - good; echo not ok 2 - known; exit {}", status));
  workspace.write("cordon.toml",
                  "[[program]]\npath = 'points.t'\n[[override]]\nfilter = 'known'\nquarantine = 'old'\n");
  CHECK(run_cordon(workspace, {}).status == (status == 1 ? 0 : 1));
}

TEST_CASE("repeated TAP points are matched by name, or by place where only a number differs") {
  const Workspace workspace;
  workspace.script("points.t", R"(
    echo 1..3
    if [ -e seen ]; then echo ok 1 - good; echo not ok 2 - broken; else echo not ok 1 - broken; echo ok 2 - good; fi
    echo ok 3 - pid $$; touch seen)");
  const RunOutcome run = run_cordon(workspace, {"points.t", "--repeat", "2"});
  CHECK(run["good"].attempts == Words{"passed", "passed"});
  CHECK(run["broken"].attempts == Words{"failed", "failed"});
  CHECK(run.suites.at(0).cases.size() == 3);
}

TEST_CASE("a batch that Ctrl-C cut short runs again on resume, so its global teardown is heard") {
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  Child cordon(cordon_command({subject("gtest_whole"), "-k", "World.*", "--isolate", "batch", "-j1"}),
               workspace.path());
  news.receive();
  kill(cordon.pid(), SIGINT);
  REQUIRE(cordon.wait().status == 130);
  CHECK(verb(workspace, {"resume"}).status == 1);
}

TEST_CASE("--failed runs the cases that shared a process with a failed one") {
  const Words arguments = GENERATE(Words{"tree"}, Words{"tree", "--isolate", "batch"});
  CAPTURE(arguments);
  const Workspace workspace;
  write_tree(workspace, "Tax.*");
  REQUIRE(run_cordon(workspace, arguments).status == 1);
  CHECK(run_cordon(workspace, arguments + Words{"--failed"}).status == 1);
  CHECK(run_cordon(workspace, arguments + Words{"-k", "status:failed or status:unresolved"}).status == 1);
  CHECK(run_cordon(workspace, arguments + Words{"--failed", "-k", "Tax.AtHome"}).status == 0);
}

}  // namespace
}  // namespace cordon::testing
