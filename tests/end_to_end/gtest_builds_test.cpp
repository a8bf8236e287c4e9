// What differs between GoogleTest's releases, and in its build with Abseil's flags.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

std::string built_subject(const std::string& name) {
  const Words built{CORDON_GTEST_ROWS};
  if (std::ranges::count(built, name) == 0) skip(name + " needs a GoogleTest that is not installed");
  return subject(name);
}

std::string any_build() { return built_subject(GENERATE("gtest_rows", "gtest_rows_abseil", "gtest_rows_new")); }

std::string verdicts_in_order(const RunOutcome& run) {
  std::string verdicts;
  for (const ReportedCase& one : run.suites.at(0).cases) verdicts += one.status + " ";
  return verdicts;
}

TEST_CASE("namesakes and look-alikes get their own verdicts on every route") {
  const std::string program = any_build();
  const std::string habit = GENERATE("none", "starts-thread");
  CAPTURE(program, habit);
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {program, "-j1", "--no-rerun-alone"}, {"HABITS=" + habit});
  CHECK(verdicts_in_order(run) == "passed failed passed failed skipped ");
  CHECK(workspace.read("log") == "bad bad ");
  CHECK(run["Rows.twin"]["properties"] == R"({"good":"1"})");
  CHECK(run["Rows.twin #2"]["properties"] == R"({"good":"0"})");
}

TEST_CASE("a selection too long for an argument runs no other case") {
  const std::string program = any_build();
  CAPTURE(program);
  const Workspace workspace;
  workspace.write("log", "");
  const RunOutcome run = run_cordon(workspace, {program, "--isolate", "program", "-k", "Many.*"}, {"HABITS=many"});
  CHECK(std::ranges::count(run.suites.at(0).cases, "passed", &ReportedCase::status) == 600);
  CHECK(workspace.read("log") == "");
}

TEST_CASE("a CTest entry keeps its own report, and its cases") {
  const std::string program = any_build();
  CAPTURE(program);
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake",
                  fmt::format("add_test(rows {} --gtest_filter=*a?b --gtest_output=xml:own.xml)", program));
  CHECK(verdicts_in_order(run_cordon(workspace, {".", "--no-rerun-alone"})) == "passed failed ");
  CHECK(contains(workspace.read("own.xml"), "name=\"a_b\""));
}

TEST_CASE("a program that is told to fail without cases does") {
  const std::string program = built_subject("gtest_rows_new");
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake", fmt::format(R"(
    add_test(by_flag {0} --gtest_filter=Off.* --gtest_fail_if_no_test_selected)
    add_test(by_variable {0} --gtest_filter=Off.*)
    set_tests_properties(by_variable PROPERTIES ENVIRONMENT GTEST_FAIL_IF_NO_TEST_SELECTED=1))",
                                                     program));
  const RunOutcome run = run_cordon(workspace, {"."});
  CHECK(run["by_flag"].status == "unresolved");
  CHECK(run["by_variable"].status == "unresolved");
}

TEST_CASE("only a CTest entry may choose a shard of its own") {
  const std::string program = built_subject("gtest_rows_new");
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake", fmt::format(R"(
    add_test(good {0} --gtest_total_shards=2 --gtest_shard_index=0)
    add_test(bad {0})
    set_tests_properties(bad PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1"))",
                                                     program));
  const RunOutcome run = run_cordon(workspace, {"."});
  CHECK(run["good"].status == "passed");
  CHECK(run["bad"].status == "failed");

  const Finished refused = verb(workspace, {"run", program, "--", "--gtest_total_shards=2", "--gtest_shard_index=0"});
  CHECK(refused.status != 0);
  CHECK(contains(refused.out + refused.err, "use --shard"));
}

}  // namespace
}  // namespace cordon::testing
