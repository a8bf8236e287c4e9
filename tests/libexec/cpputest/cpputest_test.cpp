#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

Verdicts cpputest_verdicts() {
  return {{"Plain.passes", "passed"},
          {"Plain.fails", "failed assertion"},
          {"Plain.fails_in_c", "failed assertion"},
          {"Plain.ignored", "skipped"},
          {"Plain.leaves", "passed"},
          {"Plain.leaks", "failed assertion"},
          {"Plain.misses_a_call", "failed assertion"},
          {"Plain.runs_a_failing_test", "passed"},
          {"Plain.fails_once", "passed"},
          {"BadStart.member", "unresolved assertion setup"},
          {"BadEnd.member", "failed assertion"},
          {"BrokenEnd.member", "unresolved crash teardown"},
          {"Faults.crashes", "unresolved crash test"},
          {"Faults.exits", "unresolved no-done test"},
          {"Later.crashes", "passed"},
          {"Later.passes", "passed"}};
}

TEST_CASE("CppUTest cases get the same verdicts however they are parted, and whatever main does") {
  const Words options = GENERATE(Words{}, Words{"--isolate", "case"}, Words{"--", "-p"});
  const std::string habit = GENERATE("", "own_arguments");
  CAPTURE(options, habit);
  Words arguments{subject("cpputest_cases"), "--no-rerun-alone", "--cwd", "private"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const RunOutcome run = run_cordon(arguments, {"HABITS=" + habit});
  CHECK(run.suites.at(0).framework == "cpputest");
  CHECK(run.verdicts() == cpputest_verdicts());
  CHECK(contains(run["Plain.fails"].message, "cases.cpp:62: "));
  CHECK(contains(run["Plain.fails"].message, "LONGS_EQUAL(1, 2) failed"));
  CHECK(contains(run["Plain.leaks"].message, "Memory leak"));
  CHECK(contains(run["Plain.misses_a_call"].message, "ring"));
  CHECK(contains(run["Plain.passes"].out, "first words"));
  CHECK(!contains(run["Plain.fails"].out, "first words"));
  CHECK(run["Faults.crashes"].has_frame("store_at_zero"));
  CHECK(run["Faults.exits"].has_frame("quit_early"));
}

TEST_CASE("a stripped CppUTest program is run case by case through its flags") {
  const RunOutcome run = run_cordon({subject("cpputest_stripped"), "--no-rerun-alone"});
  Verdicts expected = cpputest_verdicts();
  expected["BadStart.member"] = "failed assertion";
  expected["BrokenEnd.member"] = expected["Faults.crashes"] = "unresolved crash";
  expected["Faults.exits"] = "unresolved no-done";
  CHECK(run.verdicts() == expected);
  CHECK(contains(run["Plain.fails"].message, "LONGS_EQUAL(1, 2) failed"));
  CHECK(run["Plain.passes"].out == "first words\n");
}

TEST_CASE("CppUTest's own filters, -r and -ri are honoured") {
  const std::string program = GENERATE("cpputest_cases", "cpputest_stripped");
  CAPTURE(program);
  Verdicts verdicts = run_cordon({subject(program), "--no-rerun-alone", "--isolate", "case", "--", "-r3", "-ri", "-g",
                                  "Plain", "-nonce", "-sn", "ignored", "-n", "passes"})
                          .verdicts();
  std::erase_if(verdicts, [](const auto& one) { return one.second == "filtered"; });
  CHECK(verdicts == Verdicts{{"Plain.passes", "passed"},
                             {"Plain.ignored", "failed assertion"},
                             {"Plain.fails_once", "failed assertion"}});
}

TEST_CASE("a stripped CppUTest program that ignores its arguments is one case") {
  const RunOutcome run =
      run_cordon({subject("cpputest_stripped"), "--no-rerun-alone", "--cwd", "private"}, {"HABITS=own_arguments"});
  CHECK(run.verdicts() == Verdicts{{"cpputest_stripped", "unresolved crash"}});
}

TEST_CASE("cordon debug runs one CppUTest case") {
  const std::string program = GENERATE("cpputest_cases", "cpputest_stripped");
  const Workspace workspace;
  run_cordon(workspace, {subject(program), "--no-rerun-alone", "-k", "name:Plain.fails"});
  const Finished debugged = workspace.execute({cordon_path(), "debug", "Plain.fails", "--debugger", "none"});
  CHECK(contains(debugged.out, "Errors (1 failures, 16 tests, 1 ran"));
}

}  // namespace
}  // namespace cordon::testing
