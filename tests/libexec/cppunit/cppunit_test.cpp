#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("CppUnit cases get the same verdicts under every kind of main") {
  const auto [program, habit, options] = GENERATE(table<std::string, std::string, Words>({
      {"cppunit_cases", "wants_some_case", {}},
      {"cppunit_cases", "inverted", {"--isolate", "case"}},
      {"cppunit_cases", "two_runners", {}},
      {"cppunit_static", "no_runner", {}},
      {"cppunit_static", "inverted", {}},
  }));
  CAPTURE(program, habit, options);
  Words arguments{subject(program), "--no-rerun-alone"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const RunOutcome run = run_cordon(arguments, {"HABITS=" + habit});
  CHECK(run.suites.at(0).framework == "cppunit");
  Words verdicts;
  for (const ReportedCase& one : run.suites.at(0).cases) verdicts.push_back(one.name + " " + one.verdict);
  CHECK(verdicts == Words{"Plain::passes passed", "Plain::fails failed assertion", "Plain::throws failed exception",
                          "Plain::throws_as_expected passed", "Plain::forgets_to_throw failed assertion",
                          "Plain::runs_a_failing_test passed", "bad_start unresolved exception setup",
                          "bad_end unresolved exception teardown", "twin unresolved crash test", "twin #2 passed",
                          "exits unresolved no-done test", "broken_end unresolved crash teardown",
                          "own_run failed assertion", "fails_once failed assertion",
                          "needs_database unresolved crash setup", "last passed"});
  CHECK(contains(run["Plain::fails"].message, "cases.cpp:29: equality assertion failed"));
  CHECK(contains(run["Plain::throws"].message, "the ledger is closed"));
  CHECK(run["Plain::throws"].has_frame("close_ledger"));
  CHECK(contains(run["Plain::passes"].out, "first words"));
  CHECK(!contains(run["Plain::fails"].out, "first words"));
  CHECK(run["twin"].has_frame("store_at_zero"));
  CHECK(run["exits"].has_frame("quit_early"));
}

TEST_CASE("a stripped static CppUnit program is one case, which neither status 0 nor an early exit can pass") {
  const auto verdict_with = [](const std::string& habits) {
    const RunOutcome run = run_cordon({subject("cppunit_stripped"), "--no-rerun-alone"}, {"HABITS=" + habits});
    CHECK(contains(run.out + run.err, "exit status"));
    return run["cppunit_stripped"].verdict;
  };
  CHECK(verdict_with("plain inverted") == "failed assertion");
  CHECK(verdict_with("plain quitter") == "unresolved no-done");
}

TEST_CASE("cordon debug runs one CppUnit case") {
  const Workspace workspace;
  run_cordon(workspace, {subject("cppunit_cases"), "--no-rerun-alone", "-k", "name:Plain::fails"});
  const Finished debugged = workspace.execute({cordon_path(), "debug", "Plain::fails", "--debugger", "none"});
  CHECK(contains(debugged.out, "Run:  1   Failures: 1"));
}

}  // namespace
}  // namespace cordon::testing
