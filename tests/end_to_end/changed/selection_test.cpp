// --changed: which cases run, and what the reports say of the others.
#include "changed.hpp"

namespace cordon::testing {
namespace {

// Case N reads the file N.
std::string reading_cases(const Workspace& workspace) {
  shell(workspace, "for n in 0 1 2; do echo good >$n; done");
  return scripted(workspace, {"a", "b", "c"}, "grep -q good $1");
}

TEST_CASE("--changed tells the cases of a fork server apart, and counts its start-up for all") {
  const Workspace workspace;
  const Words arguments{reading_cases(workspace), "-j1"};
  CHECK(was_forked(run_changed(workspace, arguments)["S.c"]));
  workspace.write("0", "good too");
  const ChangedRun one = run_changed(workspace, arguments);
  CHECK(one.ran() == "S.a");
  CHECK(contains(one.out + one.err, "1 passed, 2 unchanged"));
  scripted(workspace, {"a", "b", "c", "d"});
  CHECK(run_changed(workspace, arguments).ran() == "S.a S.b S.c S.d");
  CHECK(run_changed(workspace, arguments).ran() == "S.d");
  CHECK(contains(verb(workspace, {"history"}).out, "1 failed, 3 unchanged"));
  CHECK(contains(verb(workspace, {"history"}).out, "S.a"));
}

TEST_CASE("--changed runs all the cases of a shared process, or none") {
  const Workspace workspace;
  const Words whole{reading_cases(workspace), "--isolate", "program"};
  run_changed(workspace, whole + Words{"-k", "S.a or S.b"});
  CHECK(run_changed(workspace, whole).ran() == "S.a S.b S.c");
  CHECK(run_changed(workspace, whole).unchanged == 3);

  const Words tap{"--framework", "tap", workspace.script("tap", "cat points")};
  workspace.write("points", "1..2\nok 1 - one\nok 2 - two\n");
  run_changed(workspace, tap);
  CHECK(run_changed(workspace, tap).unchanged == 2);
  workspace.write("points", "1..2\nnot ok 1 - one\nok 2 - two\n");
  run_changed(workspace, tap + Words{"-k", "two"});
  CHECK(run_changed(workspace, tap).status == 1);
}

TEST_CASE("--changed heeds settings, variables, and faults in any run") {
  const Workspace workspace;
  write_commands(workspace, {{"plain", "true"}}, "ignore_env = ['MY_BUILD_*']");
  run_changed(workspace);
  CHECK(run_changed(workspace, {"-j3"}, {"MY_BUILD_NUMBER=7", "GITHUB_RUN_ID=7"}).ran() == "");
  CHECK(run_changed(workspace, {}, {"OTHER=1"}).ran() == "plain");
  CHECK(contains(verb(workspace, {"list", "--changed", "-v"}).out, "because the variable OTHER changed"));
  CHECK(run_changed(workspace, {"--timeout", "1m"}, {"OTHER=1"}).ran() == "plain");

  // Ignoring BREAK hides the cause of each fault.
  write_commands(workspace, {{"plain", "test -z $BREAK || mkdir $BREAK 2>&1 | grep -q ."}}, "ignore_env = ['BREAK']");
  run_changed(workspace);
  CHECK(run_cordon(workspace, {"--no-rerun-alone"}, {"BREAK=first"}).status == 1);
  CHECK(run_changed(workspace).ran() == "plain");
  CHECK(run_cordon(workspace, {"--retries", "1"}, {"BREAK=second"})["plain"]["flaky"] == "true");
  CHECK(run_changed(workspace).ran() == "plain");
  CHECK(run_changed(workspace).ran() == "");
  CHECK(verb(workspace, {"run", "--changed", "--no-history"}).status == 2);
}

TEST_CASE("--changed runs fixtures with their users, and entries with those that they follow") {
  const Workspace workspace;
  shell(workspace, "for name in seed one two first; do echo good >$name; done");
  write_tree(workspace, R"(
    sh(up "cat seed >$TMPDIR/made" FIXTURES_SETUP f)
    sh(one "grep -q good one $TMPDIR/made" FIXTURES_REQUIRED f)
    sh(two "grep -q good two && grep -q good $TMPDIR/made" FIXTURES_REQUIRED f)
    sh(down true FIXTURES_CLEANUP f)
    sh(first "cat first >between")
    sh(second "grep -q good between" DEPENDS first))");
  run_changed(workspace);
  CHECK(run_changed(workspace).unchanged == 6);
  workspace.write("two", "good too");
  const ChangedRun user = run_changed(workspace);
  CHECK(user.ran() == "down two up");
  CHECK(user.status == 0);
  shell(workspace, "echo bad >seed; rm between");
  const ChangedRun all = run_changed(workspace);
  CHECK(all.ran() == "down first one second two up");
  CHECK(all["two"].status == "failed");
  CHECK(all["second"].status == "passed");

  // A user that missed the run in which its set-up changed.
  workspace.write("seed", "good");
  run_changed(workspace);
  workspace.write("seed", "bad");
  run_changed(workspace, {"-R", "one"});
  CHECK(run_changed(workspace)["two"].status == "failed");
}

TEST_CASE("--changed makes no case fail by leaving out another") {
  const Workspace workspace;
  workspace.write("data", "1");
  write_tree(workspace, R"(
    sh(makes "mkdir made")
    sh(needs "test -d made")
    sh(removes "rmdir made")
    sh(stamps "echo $$ >stamp" FIXTURES_SETUP stamp)
    sh(other "touch $TMPDIR/ready" FIXTURES_SETUP ready)
    sh(one "cat data" FIXTURES_REQUIRED stamp)
    sh(both "cat stamp $TMPDIR/ready" FIXTURES_REQUIRED "stamp\;ready"))");
  for (const char* const data : {"2", "3", "4"}) {
    const ChangedRun run = run_changed(workspace, {"-j1"});
    CHECK(run.status == 0);
    CHECK(run["both"].status == "passed");
    workspace.write("data", data);
  }
}

TEST_CASE("--changed runs a CTest entry that now selects another case") {
  const Workspace workspace;
  const std::string program = reading_cases(workspace);
  workspace.write("1", "bad");
  const auto run_entry_for = [&](std::string_view name) {
    write_tree(workspace, fmt::format("add_test(entry \"{}\" --gtest_filter={})", program, name));
    return run_changed(workspace);
  };
  CHECK(run_entry_for("S.a").status == 0);
  CHECK(run_entry_for("S.a").unchanged == 1);
  CHECK(run_entry_for("S.b").status == 1);
}

TEST_CASE("--changed runs a case whose input another case changes") {
  const Workspace workspace;
  shell(workspace, "echo good >source; cp source between");
  const Words arguments{
      scripted(workspace, {"writes", "reads"}, "[ $1 = 0 ] && cat source >between || grep -q good between"), "-j1",
      "--no-rerun-alone"};
  run_changed(workspace, arguments);
  workspace.write("source", "bad");
  check_verdicts(run_changed(workspace, arguments), {{"S.writes", "passed"}, {"S.reads", "failed assertion"}});
}

TEST_CASE("the reports of --changed count what was left out, in shards too") {
  const Workspace workspace;
  const std::string program = reading_cases(workspace);
  run_changed(workspace, {program});
  for (const std::string shard : {"1", "2"})
    CHECK(verb(workspace, {"run", "--changed", program, "--shard", shard + "/2", "--json", shard + ".json"}).status ==
          0);
  const ChangedRun merged = with_unchanged(
      workspace,
      verb(workspace, {"merge", "1.json", "2.json", "--json", "report.json", "--junit", "x.xml", "--html", "x.html"}));
  CHECK(merged.status == 0);
  CHECK(merged.unchanged == 3);
  CHECK(contains(workspace.read("x.xml"), "--changed left out 3 unchanged cases"));
  CHECK(contains(workspace.read("x.html"), "\"unchanged\":3"));
  run_changed(workspace, {program});
  CHECK(with_unchanged(workspace, verb(workspace, {"show", "--json", "report.json"})).unchanged == 3);
  CHECK(run_changed(workspace, {program, "-k", "nothing"}).status == 3);
}

TEST_CASE("a killed run of --changed can be resumed") {
  const Workspace workspace;
  shell(workspace, "for n in 0 1 2; do echo : >$n; done");
  const Words arguments{scripted(workspace, {"a", "b", "c"}, ". ./$1"), "-j1"};
  run_changed(workspace, arguments);
  workspace.write("0", "sleep 0.1");
  workspace.write("1", stall_once);
  interrupt_run(workspace, Words{"run", "--changed"} + arguments, SIGKILL);
  const ChangedRun resumed = with_unchanged(workspace, verb(workspace, {"resume", "--json", "report.json"}));
  check_verdicts(resumed, {{"S.a", "passed"}, {"S.b", "passed"}});
  CHECK(resumed.unchanged == 1);
}

TEST_CASE("--changed records in the sandbox") {
  const Workspace workspace;
  const Words arguments{reading_cases(workspace), "--sandbox=best-effort"};
  run_changed(workspace, arguments);
  workspace.write("1", "bad");
  check_verdicts(run_changed(workspace, arguments), {{"S.b", "failed assertion"}});
}

}  // namespace
}  // namespace cordon::testing
