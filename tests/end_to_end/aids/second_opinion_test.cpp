// cordon finds out for itself whether an aid caused a failure, and never turns that into a retry.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

std::size_t runs_of(const Workspace& workspace, const std::string& name) {
  const std::string runs = '\n' + workspace.read("runs");
  std::size_t count = 0;
  for (std::size_t place = 0; (place = runs.find('\n' + name + '\n', place)) != std::string::npos; ++place) ++count;
  return count;
}

Words notes_in(const RunOutcome& run) {
  Words notes;
  for (const ReportedSuite& suite : run.suites) {
    for (const ReportedCase& one : suite.cases) {
      if (!one["notes"].empty()) notes.push_back(one["notes"]);
    }
  }
  return notes;
}

TEST_CASE("an aid that makes a case go wrong is named once and taken away, and the others stay") {
  struct Row {
    std::string filter;
    std::string aid;
    std::string launch;
  };
  const Row row =
      GENERATE(Row{"Lock.*", "the fork at the case", "fork-before-main"},
               Row{"Plain.Passes or Database.*", "the fork at the case", "fork-before-main"},
               Row{"Tracer.*", "the tracer", "fork-at-case"}, Row{"Plain.Passes or Preload.*", "the preload", "exec"});
  CAPTURE(row.filter);
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {subject("gtest_aids"), "-j1", "--timeout", "1s", "-k", row.filter});
  INFO(run.out);
  CHECK(run.status == 0);
  const Words notes = notes_in(run);
  REQUIRE(notes.size() == 1);
  CHECK(contains(notes[0], "without " + row.aid + " until"));
  CHECK(run.suites.at(0).cases.back()["launch"] == row.launch);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CHECK(one["flaky"] == "false");
    const std::size_t reported = std::max<std::size_t>(one.attempts.size(), 1) + one.checks.size();
    CHECK(runs_of(workspace, one.name.substr(one.name.find('.') + 1)) == reported);
  }
}

TEST_CASE("cases that go wrong together are all cleared, in every mode") {
  const Words options = GENERATE(Words{"-j2"}, Words{"--isolate", "batch"}, Words{"--isolate", "program"},
                                 Words{"--retries", "1"}, Words{"--fail-fast", "-j2"});
  CAPTURE(options);
  const RunOutcome run = run_cordon(Words{subject("gtest_aids"), "-k", "Tracer.* or Plain.*"} + options);
  INFO(run.out);
  CHECK(run.status == 0);
  CHECK(notes_in(run).size() == 1);
}

TEST_CASE("the one case of a batch that goes wrong is cleared too") {
  const RunOutcome run =
      run_cordon({subject("gtest_aids"), "-k", "Tracer.Traps or Plain.*", "--isolate", "batch", "-j1"});
  INFO(run.out);
  CHECK(run.status == 0);
  CHECK(notes_in(run).size() == 1);
}

TEST_CASE("a step-down is remembered until the program changes, and crashes keep their stacks") {
  const Workspace workspace;
  copy_file(subject("gtest_aids"), workspace.path() / "tests");
  const Words arguments{"tests", "-j1", "-k", "Tracer.Traps or Broken.Crashes"};
  CHECK_FALSE(run_cordon(workspace, arguments)["Tracer.Traps"].checks.empty());
  run_cordon(workspace, {workspace.script("another", "true")});
  const RunOutcome again = run_cordon(workspace, arguments);
  CHECK(again["Tracer.Traps"].verdict == "passed");
  CHECK(again["Tracer.Traps"].checks.empty());
  CHECK(again["Broken.Crashes"].has_frame("store_at_zero"));

  REQUIRE(workspace.execute({"objcopy", "--add-section", ".more=another", "tests"}).status == 0);
  CHECK_FALSE(run_cordon(workspace, arguments)["Tracer.Traps"].checks.empty());
}

TEST_CASE("a flaky case keeps its first failure, and every run is in the report") {
  const std::string name = GENERATE("FailsOnce", "Alternates");
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {subject("gtest_aids"), "-k", "Flaky." + name});
  const ReportedCase& one = run["Flaky." + name];
  CHECK(run.status == 1);
  CHECK(one.verdict == "failed assertion");
  CHECK(contains(one["notes"], "flaky"));
  CHECK(runs_of(workspace, name) == 1 + one.checks.size());
}

TEST_CASE("a flaky case is not cleared along with one that an aid broke") {
  const RunOutcome run =
      run_cordon({subject("gtest_aids"), "-k", "Preload.* or Flaky.FailsOnce", "--isolate", "program"});
  check_verdicts(run, {{"Preload.IsAbsent", "passed"}, {"Flaky.FailsOnce", "failed assertion"}});
}

TEST_CASE("a case that goes wrong bare too costs one run, and gets no advice") {
  const RunOutcome run = run_cordon({subject("gtest_aids"), "-j1", "-k", "Broken.Crashes or Plain.*"});
  CHECK(run["Broken.Crashes"].checks == Words{"bare unresolved"});
  CHECK(run["Broken.Crashes"].has_frame("store_at_zero"));
  CHECK(run["Plain.Passes"].checks.empty());
  CHECK(notes_in(run).empty());
  CHECK_FALSE(contains(run.out, "--launch"));
  CHECK_FALSE(contains(run.out, "attempts"));
}

TEST_CASE("a bare run cannot clear a fault that only an aid can see") {
  CHECK(run_cordon({subject("gtest_aids"), "-k", "Broken.LetsAChildFinish"}).status == 1);
}

TEST_CASE("many failures of one program get a few checks") {
  const Workspace workspace;
  Words names;
  for (int number = 0; number < 30; ++number) names.push_back("c" + std::to_string(number));
  const RunOutcome run = run_cordon(workspace, {scripted(workspace, names, "echo ran >>runs; exit 1"), "-j2"});
  std::size_t checks = 0;
  for (const ReportedCase& one : run.suites.at(0).cases) checks += one.checks.size();
  CHECK(checks >= 3);
  CHECK(checks <= 6);
  CHECK(runs_of(workspace, "ran") == names.size() + checks);

  // The history has the runs that came after their case's verdict too.
  const RunOutcome stored = outcome_of(workspace, verb(workspace, {"show", "--json", "report.json"}));
  for (const ReportedCase& one : run.suites.at(0).cases) CHECK(stored[one.name].checks == one.checks);
}

TEST_CASE("nothing is repeated under --no-rerun-alone, or in an entry with fixtures or dependencies") {
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake", fmt::format(R"(
    foreach(name up user first second)
      add_test(${{name}} "{}" ${{name}})
    endforeach()
    set_tests_properties(up PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f)
    set_tests_properties(second PROPERTIES DEPENDS first))",
                                                     workspace.script("fails", "echo $1 >>runs; [ $1 = up ]")));
  run_cordon(workspace, {".", "-j2"});
  for (const char* const name : {"up", "user", "first", "second"}) CHECK(runs_of(workspace, name) == 1);

  const RunOutcome run = run_cordon(workspace, {subject("gtest_aids"), "-k", "Tracer.*", "--no-rerun-alone"});
  CHECK(run["Tracer.Traps"].status == "unresolved");
  CHECK(runs_of(workspace, "Traps") == 1);
}

TEST_CASE("a script whose children must not be traced keeps the tracer on itself") {
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {workspace.script("script", "grep -q 'TracerPid:.0$' /proc/self/status; exit $?")});
  CHECK(run["script"].verdict == "passed");
  CHECK(contains(run["script"]["notes"], "without the tracer on its child processes"));
}

TEST_CASE("doctor lists the cases that end otherwise when bare") {
  const Workspace workspace;
  const Finished agrees = verb(workspace, {"doctor", subject("gtest_aids"), "-k", "Plain.* or Broken.Crashes"});
  CHECK(agrees.status == 0);
  CHECK(contains(agrees.out, "3 cases"));

  const Finished differs = verb(workspace, {"doctor", subject("gtest_aids"), "-k", "Plain.* or Tracer.Traps",
                                            workspace.script("green", "! grep -q 'TracerPid:.0$' /proc/$$/status")});
  CHECK(differs.status == 1);
  CHECK(contains(differs.out, "Tracer.Traps"));
  CHECK_FALSE(contains(differs.out, "Plain.Passes"));

  const Finished falsely_green = verb(workspace, {"doctor", "green"});
  CHECK(falsely_green.status == 1);
  CHECK(verb(workspace, {"doctor", "green", "-k", "nothing"}).status == 3);
  CHECK_FALSE(exists(workspace.path() / ".cordon"));
}

}  // namespace
}  // namespace cordon::testing
