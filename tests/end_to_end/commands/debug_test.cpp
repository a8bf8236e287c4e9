// cordon debug.
#include "helpers.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("gdb stops at the fault") {
  struct Row {
    std::string program;
    std::string name;
    std::string frame;
  };
  const Row row = GENERATE(values<Row>({{"gtest_faults", "Crash.AfterFailure", "store_at_zero"},
                                        {"gtest_faults", "Ends.Fails", "Ends_Fails_Test::TestBody"},
                                        {"gtest_faults", "Ends.Throws", "Ends_Throws_Test::TestBody"},
                                        {"gtest_faults", "Early.Exit", "quit_early"},
                                        {"gtest_sanitized", "Asan.FreesTwice", "release_twice"},
                                        {"catch2_own", "fails", "catch2/cases.cpp"},
                                        {"staged_cases", "fails_then_skips", "staged_cases.cpp"},
                                        {"doctest_cases", "crashes", "store_at_zero"},
                                        {"boost_cases", "plain/fails", "plain::fails::test_method"}}));
  const Workspace workspace;
  CHECK(run_cordon(workspace, {subject(row.program), "-k", "name:" + row.name}).status == 1);
  const Finished debugged = verb(workspace, {"debug", row.name, "--debugger",
                                             "gdb -nx -batch -iex 'set debug-file-directory' -ex 'echo STACK' -ex bt"});
  INFO(row.name << "\n" << debugged.out << debugged.err);
  CHECK(contains(debugged.out.substr(std::min(debugged.out.find("STACK"), debugged.out.size())), row.frame));
}

TEST_CASE("the printed command runs just the case, whatever its name") {
  const Workspace workspace;
  const Words names{"twin", "twin", "it's $(touch bad) \x1b[0m *", "é\xff"};
  const std::string program = scripted(workspace, names);
  CHECK(run_printed(workspace, {"S.twin #2", program}).err == "<1>");
  run_cordon(workspace, {program});
  CHECK(run_printed(workspace, {"S.twin"}).err == "<0>");
  CHECK(run_printed(workspace, {"touch"}).err == "<2>");
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--print"}).out, " gdb -q -ex run --args "));
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--debugger", "./no-gdb"}).err, "not installed"));
  CHECK(contains(verb(workspace, {"debug", "S.absent"}).err, "no stored case"));
  scripted(workspace, {"other"});
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--print"}).err, "no longer has a case S.twin"));
}

TEST_CASE("a bucket stands for the case whose stack the run showed") {
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject("gtest_polluting"), "-j1", "-k", "*/9 or */10"}, {"CRASHER=9 10"});
  REQUIRE(contains(run.out, "see All/Many.Case/9 above"));
  CHECK(contains(verb(workspace, {"debug", run["All/Many.Case/10"]["bucket"], "--print"}).out, "Many.Case/9"));
}

TEST_CASE("a CTest entry is debugged with its arguments, environment, folder and fixtures") {
  const Workspace workspace;
  workspace.script("build/sub/tell", "echo \"$1 $COLOUR $(basename \"$PWD\")\" >> ../log; exit 4");
  workspace.write("build/CTestTestfile.cmake", R"(
    add_test(up sh -c "echo up >> log")
    add_test(other sh -c "echo other >> log")
    add_test(tell ./tell "two words")
    add_test(down sh -c "echo down >> log")
    set_tests_properties(up PROPERTIES FIXTURES_SETUP db)
    set_tests_properties(tell PROPERTIES FIXTURES_REQUIRED db ENVIRONMENT COLOUR=red WORKING_DIRECTORY sub)
    set_tests_properties(down PROPERTIES FIXTURES_CLEANUP db))");
  run_cordon(workspace, {"build"});
  workspace.write("build/log", "");
  CHECK(verb(workspace, {"debug", "tell", "--debugger", "none"}).status == 4);
  CHECK(run_printed(workspace, {"tell"}).status == 4);
  CHECK(workspace.read("build/log") == "up\ntwo words red sub\ndown\ntwo words red sub\n");
}

}  // namespace
}  // namespace cordon::testing
