// A test must end under cordon as it does under ctest.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("a child can be reaped as soon as its pidfd is readable, however it ends and its parent starts") {
  const Workspace workspace;
  const std::string program = subject("reaps_children");
  workspace.script("script", program + "; exit $?");
  const Words arguments = GENERATE_COPY(Words{program}, Words{program, "--launch", "exec"},
                                        Words{program, "--framework", "plain"}, Words{"script"});
  CAPTURE(arguments);
  const RunOutcome run = run_cordon(workspace, arguments);
  INFO(run.out);
  CHECK(run.status == 0);
  // A kill can still race with the tracer. That run is set aside, but the tracer must not be what a trial blames.
  for (const ReportedCase& one : run.suites.at(0).cases) CHECK(one.checks.size() <= 1);
}

TEST_CASE("a script's child still has its stack") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {workspace.script("script", subject("plain_crash") + "; exit 1")});
  CHECK(run["script"].has_frame("store_at_zero"));
}

TEST_CASE("a case can start a session or a group, and a signal to its group harms no other") {
  const Words options = GENERATE(Words{}, Words{"--launch", "exec"}, Words{"--share-setup"});
  CAPTURE(options);
  const RunOutcome run =
      run_cordon(Words{subject("gtest_identity"), "-k", "Process.*", "-j1", "--no-rerun-alone"} + options);
  check_verdicts(run, {{"Process.StartsASession", "passed"},
                       {"Process.StartsAGroup", "passed"},
                       {"Process.SignalsItsGroup", "passed"},
                       {"Process.ComesLast", "passed"}});
}

TEST_CASE("a failure behind setsid(1) is heard") {
  const Workspace workspace;
  CHECK(run_cordon(workspace, {workspace.script("fails", "exit 1"), "--wrapper", "setsid"}).status == 1);
}

TEST_CASE("a case that leaves root can use its TMPDIR, a fixture's too") {
  if (geteuid() != 0) skip("it needs root");
  const Workspace workspace;
  const std::string program = subject("gtest_identity");
  workspace.write("tree/CTestTestfile.cmake", fmt::format(R"(
    add_test(up true)
    add_test(user "{}" --gtest_filter=User.*)
    set_tests_properties(up PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f))",
                                                          program));
  const std::string path = GENERATE(true, false) ? program : "tree";
  const RunOutcome run = run_cordon(workspace, {path, "--no-rerun-alone"}, {"TMPDIR"});
  CHECK(run["User.MakesATemporaryFile"].status == "passed");
}

}  // namespace
}  // namespace cordon::testing
