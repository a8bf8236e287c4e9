// What the options of `run` and `list` do, and how wrong ones are refused.
#include "support/scenes.hpp"
#include "support/skip.hpp"

namespace cordon::testing {
namespace {

const Words abc{"a", "b", "c"};

TEST_CASE("one process for the program keeps the verdicts before a crash, and blocks the rest") {
  const std::string program = GENERATE("gtest_faults", "gtest_faults_static");
  CAPTURE(program);
  const RunOutcome run = run_cordon({subject(program), "--isolate", "program", "-k",
                                     "Ends.Passes or name:Ends.Fails or Ends.Skips or Crash.Segv or name:Early.Exit"});
  check_verdicts(run, {{"Ends.Passes", "passed"},
                       {"Ends.Fails", "failed assertion"},
                       {"Ends.Skips", "skipped"},
                       {"Crash.Segv", "unresolved crash test"},
                       {"Early.Exit", "blocked crash"}});
  CHECK(run["Crash.Segv"].has_frame("store_at_zero"));
  CHECK(contains(run["Ends.Fails"].message, "second complaint"));
  CHECK(contains(run["Ends.Passes"].out, "all is well"));
  CHECK_FALSE(contains(run["Ends.Fails"].out, "all is well"));
}

TEST_CASE("cases that share a process share its state, but not each other's verdicts") {
  const std::string program = GENERATE("gtest_faults", "gtest_faults_static");
  CAPTURE(program);
  const RunOutcome run =
      run_cordon({subject(program), "--isolate", "program", "-k",
                  "Fresh.* or *Skips* or *Forges* and Sly.* or Suite*Fails.Case or name:Ends.Throws or BothFail.*"});
  check_verdicts(run, {{"Fresh.One", "passed"},
                       {"Fresh.Two", "failed assertion"},
                       {"Ends.Throws", "failed exception test"},
                       {"Ends.Skips", "skipped"},
                       {"Ends.FailsThenSkips", "failed assertion"},
                       {"Sly.FailsButForgesPass", "failed assertion"},
                       {"Sly.PassesButForgesFailure", "passed"},
                       {"SetUpSkips.Case", "skipped"},
                       {"SuiteSetUpFails.Case", "unresolved assertion setup"},
                       {"SuiteTearDownFails.Case", "unresolved assertion teardown"},
                       {"BothFail.Case", "failed assertion"}});
}

TEST_CASE("--retries keeps every attempt, and a pass on one is flaky") {
  const Workspace workspace;
  const std::string program = scripted(workspace, abc, "echo >>tries$1; [ $(wc -l <tries$1) -gt $(($1 * 2)) ]");
  const RunOutcome run = run_cordon(workspace, {program, "--retries", "2", "--no-rerun-alone"});
  check_verdicts(run, {{"S.a", "passed"}, {"S.b", "passed"}, {"S.c", "failed assertion"}});
  CHECK(run["S.a"]["flaky"] == "false");
  CHECK(run["S.b"]["flaky"] == "true");
  CHECK(run["S.b"].attempts == Words{"failed", "failed", "passed"});
  CHECK(run["S.c"].attempts == Words{"failed", "failed", "failed"});

  const RunOutcome flaky = run_cordon(workspace, {program, "--retries", "2", "-k", "S.c"});
  CHECK(flaky["S.c"].attempts == Words{"failed", "passed"});
  CHECK(flaky.status == 0);
}

TEST_CASE("--repeat reports the worst attempt") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a"}, "echo >>tries; [ $(wc -l <tries) != 2 ]");
  const RunOutcome run = run_cordon(workspace, {program, "--repeat", "3"});
  CHECK(run.status == 1);
  CHECK(run["S.a"].verdict == "failed assertion");
  CHECK(run["S.a"].attempts == Words{"passed", "failed", "passed"});
}

TEST_CASE("--fail-fast starts nothing after a failure") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {scripted(workspace, abc, "echo $1 >>ran; [ $1 != 1 ]"),
                                                workspace.script("later", "echo later >>ran"), "--fail-fast", "-j1"});
  check_verdicts(run,
                 {{"S.a", "passed"}, {"S.b", "failed assertion"}, {"S.c", "blocked cancelled"}, {"later", "not-run"}});
  CHECK(workspace.read("ran") == "0\n1\n1\n");  // with the second opinion
}

TEST_CASE("--cwd names where cases run") {
  const Workspace workspace;
  const std::string here = canonical(workspace.path());
  workspace.write("inner/file", "");
  const Words looks{workspace.script("one", "pwd -P; ls -A; touch litter"),
                    workspace.script("two", "ls -A; touch litter")};
  CHECK(run_cordon(workspace, looks)["one"].out.starts_with(here + "\n"));
  CHECK(run_cordon(workspace, {looks[0], "--cwd", "inner"})["one"].out == here + "/inner\nfile\n");
  const RunOutcome apart = run_cordon(workspace, looks + Words{"--cwd", "private", "-j1"});
  CHECK_FALSE(apart["one"].out.starts_with(here));
  check_verdicts(apart, {{"one", "passed"}, {"two", "passed"}});
  CHECK(apart["two"].out == "");
}

TEST_CASE("--live and --events tell of a case while it still runs") {
  const Workspace workspace;
  const Mailbox go(workspace, "go");
  const std::string program = workspace.script("talker", "echo halfway; read word <go");
  Child cordon({"sh", "-c", "exec \"$0\" run \"$1\" --live --events events >console 2>&1", cordon_path(), program},
               workspace.path());
  CHECK(eventually([&] { return contains(workspace.read("console"), "talker | halfway\n"); }));
  CHECK(eventually([&] { return contains(workspace.read("events"), "case-started"); }));
  CHECK_FALSE(contains(workspace.read("events"), "case-finished"));
  go.send("on");
  CHECK(cordon.wait().status == 0);
  CHECK(contains(workspace.read("events"), "run-finished"));
}

TEST_CASE("-k, GTEST_FILTER and --gtest_filter each narrow the run") {
  const Workspace workspace;
  const std::string program = scripted(workspace, abc);
  const Verdicts only_b{{"S.b", "passed"}};
  check_verdicts(run_cordon(workspace, {program, "-k", "S.* and not (S.a or S.c)"}), only_b);
  check_verdicts(run_cordon(workspace, {program}, {"GTEST_FILTER=S.*-S.a:S.c"}), only_b);
  check_verdicts(run_cordon(workspace, {program, "--", "--gtest_filter=*b"}, {"GTEST_FILTER=S.a"}), only_b);
  check_verdicts(run_cordon(workspace, {program, "-k", "not S.a"}, {"GTEST_FILTER=-S.c"}), only_b);
  check_verdicts(run_cordon(workspace, {program, "--isolate", "program"}, {"GTEST_FILTER=S.b"}), only_b);

  const RunOutcome none = run_cordon(workspace, {program, "-k", "nothing"});
  CHECK(none.status == 3);
  CHECK(none.suites.at(0).status == "filtered");
}

TEST_CASE("inherited variables cannot falsify a run") {
  const std::string program = GENERATE("gtest_mains", "gtest_mains_static");
  const Words variables =
      GENERATE(Words{"GTEST_TOTAL_SHARDS=9", "GTEST_SHARD_INDEX=8", "GTEST_SHARD_STATUS_FILE=written"},
               Words{"GTEST_REPEAT=0"}, Words{"GTEST_LIST_TESTS=1"}, Words{"TESTBRIDGE_TEST_ONLY=Pair.Good"},
               Words{"GTEST_FLAGFILE=flags"}, Words{"XML_OUTPUT_FILE=written", "TEST_PREMATURE_EXIT_FILE=written"},
               Words{"GTEST_BRIEF=1", "GTEST_COLOR=yes", "GTEST_PRINT_TIME=0", "GTEST_FAIL_FAST=1", "GTEST_SHUFFLE=1"});
  CAPTURE(program, variables);
  const Workspace workspace;
  workspace.write("flags", "--gtest_repeat=0\n");
  check_verdicts(run_cordon(workspace, {subject(program)}, variables),
                 {{"Pair.Good", "passed"}, {"Pair.Bad", "failed assertion"}});
  CHECK_FALSE(exists(workspace.path() / "written"));
}

TEST_CASE("words after -- reach each program as they are") {
  const std::string launch = GENERATE("auto", "exec");
  const RunOutcome run = run_cordon({subject("gtest_mains"), "--launch", launch, "--", "two words", "", "$HOME", "-j"});
  CHECK(run["Pair.Good"].err == "<two words><><$HOME><-j>");
  const RunOutcome disabled =
      run_cordon({subject("gtest_faults"), "-k", "*DISABLED*", "--", "--gtest_also_run_disabled_tests"});
  check_verdicts(disabled, {{"Ends.DISABLED_Never", "failed assertion"}});
}

TEST_CASE("--framework overrides recognition") {
  const RunOutcome run = run_cordon({subject("gtest_mains"), "--framework", "plain"});
  check_verdicts(run, {{"gtest_mains", "failed exit-code"}});
}

TEST_CASE("list names the selected cases and runs none") {
  const Workspace workspace;
  std::filesystem::create_symlink(scripted(workspace, {"a", "b", "DISABLED_c"}, "touch ran"),
                                  workspace.path() / "suite");
  const Finished listed = workspace.execute({cordon_path(), "list", "suite", "case.sh", "-k", "not S.b"});
  CHECK(listed.status == 0);
  CHECK(listed.out == "suite  S.a\nsuite  S.DISABLED_c  (disabled)\ncase.sh  case.sh\n");
  CHECK_FALSE(exists(workspace.path() / "ran"));
  CHECK(workspace.execute({cordon_path(), "list", "suite", "-k", "nothing"}).status == 3);
  CHECK(workspace.execute({cordon_path(), "list", subject("gtest_mains")}, {"HABITS=dead-on-arrival"}).status == 1);
}

TEST_CASE("a CTest tree runs in a folder whose name is not UTF-8") {
  const Workspace workspace;
  const std::string check = workspace.script("caf\xe9/sub/check", R"([ "$1" = "$PWD" ] && [ "$HERE" = "$PWD" ])");
  const std::string tree = workspace.path() / "caf\xe9";
  workspace.write("caf\xe9/CTestTestfile.cmake", "subdirs(sub)");
  workspace.write("caf\xe9/sub/CTestTestfile.cmake", fmt::format(R"(
    add_test(relative check "{1}/sub")
    set_tests_properties(relative PROPERTIES ENVIRONMENT "A=1;HERE={1}/sub")
    add_test(moved "{0}" "{1}")
    set_tests_properties(moved PROPERTIES WORKING_DIRECTORY "{1}" ENVIRONMENT "HERE={1}" REQUIRED_FILES "{0}"))",
                                                                 check, tree));
  check_verdicts(run_cordon(workspace, {tree}), {{"relative", "passed"}, {"moved", "passed"}});
}

TEST_CASE("wrong usage is named, with status 2, before any test runs") {
  struct Row {
    Words arguments;
    const char* complaint;
  };
  const Row row = GENERATE(values<Row>({
      {{"missing"}, "missing"},
      {{"cases"}, "not executable"},
      {{"-k", "a and ("}, "-k"},
      {{"-j", "4097"}, "'4097'"},
      {{"--timeout", "soon"}, "soon"},
      {{"--isolate", "somewhat"}, "somewhat"},
      {{"--framework", "junit"}, "junit"},
      {{"--cwd", "nowhere"}, "nowhere"},
      {{"--junit", "cases/junit.xml"}, "cases/junit.xml"},
      {{"--frobnicate"}, "--frobnicate"},
      {{"--", "--gtest_repeat=0"}, "--gtest_repeat"},
      {{"--", "--gtest_fail_fast"}, "--fail-fast"},
      {{"--", "--gtest_output=yaml"}, "--gtest_output"},
      {{"--", "--gtest_misspelt"}, "flags"},
  }));
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, Words{scripted(workspace, abc, "touch ran")} + row.arguments);
  CAPTURE(row.arguments, run.err);
  CHECK(run.status == 2);
  CHECK(contains(run.err, row.complaint));
  CHECK_FALSE(exists(workspace.path() / "ran"));
}

TEST_CASE("a full disk changes no verdict under --artifacts, and no cut file is passed off as whole") {
  const Workspace workspace;
  if (workspace.execute({"unshare", "-rm", "true"}).status != 0) skip("user namespaces are not allowed");
  workspace.script("passes", "seq 300000");
  workspace.script("fails", "seq 300000; exit 1");
  const TemporaryFolder small;
  const bool is_scratch_full = GENERATE(true, false);
  const std::string kept = is_scratch_full ? "kept" : small.path() / "kept";
  const Words mount{"unshare", "-rm", "sh", "-c", "mount -t tmpfs -o size=256k none $0 && exec \"$@\"", small.path()};
  const RunOutcome run =
      outcome_of(workspace, workspace.execute(mount + cordon_command({"passes", "fails", "-j1", "--artifacts", kept}),
                                              is_scratch_full ? Words{"TMPDIR=" + small.path().string()} : Words()));
  check_verdicts(run, {{"passes", "passed"}, {"fails", "failed exit-code"}});
  CHECK(contains(run.out, "are incomplete: "));

  const Words full{
      "unshare",   "-rm", "sh", "-c", "mount -t tmpfs -o size=4k none $0 && echo >$0/filler && ! \"$@\" && ls $0",
      small.path()};
  CHECK(workspace.execute(full + Words{cordon_path(), "new", "gtest", "A.B", "-o", small.path() / "a.cpp"}).out ==
        "filler\n");
}

}  // namespace
}  // namespace cordon::testing
