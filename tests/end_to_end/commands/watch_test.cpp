// cordon watch.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

class Watching {
 public:
  Watching(const Workspace& workspace, const Words& arguments, const Words& environment = {})
      : workspace_(workspace),
        cordon_(Words{cordon_path(), "watch", "-j1", "--json", "report.json"} + arguments, workspace.path(),
                environment) {}

  RunOutcome next_round() const {
    REQUIRE(eventually([&] { return exists(workspace_.path() / "report.json"); }));
    const int status = contains(workspace_.read("report.json"), "\"exit_status\":0") ? 0 : 1;
    return outcome_of(workspace_, {status});
  }

  [[nodiscard]] std::string errors() const {
    // Until the child has got as far as its exec, that is this program's own stream.
    const std::string stream = fmt::format("/proc/{}/fd/2", cordon_.pid());
    return command_of(cordon_.pid()).starts_with(cordon_path()) ? read_file(stream).value_or("") : "";
  }

  int interrupt() {
    kill(cordon_.pid(), SIGINT);
    return cordon_.wait().status;
  }

 private:
  const Workspace& workspace_;
  Child cordon_;
};

TEST_CASE("watch runs what a rebuild changed, failures first") {
  namespace fs = std::filesystem;
  const Workspace workspace;
  fs::copy_file(scripted(workspace, {"a", "b", "c"}, "echo $1 >>log; [ $1 != 2 -o -e mended ]"),
                workspace.path() / "cases_test");
  fs::copy_file(subject("answer_1/libanswer.so"), workspace.path() / "libanswer.so");
  workspace.script("script", "true");
  Watching watch(workspace, {"cases_test", "script", subject("linked_answer")},
                 {"LD_LIBRARY_PATH=" + workspace.path().string()});
  CHECK(watch.next_round().verdicts().size() == 5);

  // The same bytes are no change, but a failed case runs in every round.
  fs::last_write_time(workspace.path() / "cases_test", fs::file_time_type::clock::now());
  workspace.script("script", "true; true");
  const RunOutcome second = watch.next_round();
  check_verdicts(second, {{"S.c", "failed assertion"}, {"script", "passed"}});
  CHECK(second.status == 1);

  fs::remove(workspace.path() / "cases_test");
  REQUIRE(eventually([&] { return contains(watch.errors(), "cannot run cases_test"); }));
  workspace.write("mended", "");
  workspace.write("log", "");
  fs::copy_file(subject("gtest_scripted_static"), workspace.path() / "cases_test");
  const RunOutcome third = watch.next_round();
  CHECK(third.verdicts().size() == 3);
  CHECK(third.status == 0);
  CHECK(workspace.read("log").starts_with("2\n"));

  fs::copy_file(subject("answer_2/libanswer.so"), workspace.path() / "libanswer.so",
                fs::copy_options::overwrite_existing);
  check_verdicts(watch.next_round(), {{"linked_answer", "failed exit-code"}});
  CHECK(watch.interrupt() == 128 + SIGINT);
}

TEST_CASE("watch --build builds after each edit, and outlasts a failed build") {
  const Workspace workspace;
  workspace.write("src/program", "error");
  workspace.write("data", "good");
  workspace.script("reader", "grep -q good data");
  workspace.write("cordon.toml", R"(
    build = "if grep error src/program; then exit 1; fi; install src/program built; echo $$ >build.log"
    [[program]]
    path = ["built", "reader"])");
  const Watching watch(workspace, {"--build", "--no-history"});
  REQUIRE(eventually([&] { return contains(watch.errors(), "the build failed"); }));
  CHECK(contains(watch.errors(), "error\n"));
  workspace.write("src/program", "#!/bin/sh\ntrue");
  check_verdicts(watch.next_round(), {{"built", "passed"}, {"reader", "passed"}});
  workspace.write("src/program", "#!/bin/sh\nfalse");
  check_verdicts(watch.next_round(), {{"built", "failed exit-code"}});
  workspace.write("data", "bad");
  check_verdicts(watch.next_round(), {{"built", "failed exit-code"}, {"reader", "failed exit-code"}});
}

TEST_CASE("watch heeds a data file, even one that changes during a round") {
  const Workspace workspace;
  workspace.write("far/data", "good");
  workspace.script("a_reader", "grep -q good far/data");
  workspace.script("b_idle", "true");
  const Watching watch(workspace, {"a_reader", "b_idle"});
  watch.next_round();
  workspace.write("far/data", "bad");
  check_verdicts(watch.next_round(), {{"a_reader", "failed exit-code"}});
  std::filesystem::rename(workspace.script("draft", ": >begun; until test -e go; do sleep 0.01; done"),
                          workspace.path() / "b_idle");
  REQUIRE(eventually([&] { return exists(workspace.path() / "begun"); }));
  workspace.write("far/data", "good");
  workspace.write("go", "");
  CHECK(eventually([&] { return contains(workspace.read("report.json"), "\"exit_status\":0"); }));
}

TEST_CASE("watch follows a CTest tree's new tests, and their fixtures") {
  const Workspace workspace;
  const std::string tests = R"(
    sh(up "touch $TMPDIR/made" FIXTURES_SETUP f)
    sh(old true FIXTURES_REQUIRED f)
    sh(apart true)
    subdirs(below)
  )";
  write_tree(workspace, tests);
  workspace.write("below/CTestTestfile.cmake", "");
  const Watching watch(workspace, {});
  CHECK(watch.next_round().verdicts().size() == 3);
  workspace.write("below/CTestTestfile.cmake", R"(sh(new "test -e $TMPDIR/made" FIXTURES_REQUIRED f))");
  check_verdicts(watch.next_round(), {{"up", "passed"}, {"new", "passed"}});
  write_tree(workspace, tests + "set_tests_properties(apart PROPERTIES WILL_FAIL ON)");
  CHECK(watch.next_round()["apart"].status == "failed");
}

TEST_CASE("Ctrl-C ends a watch while a later round selects its cases") {
  const Workspace workspace;
  scripted(workspace, {"a"});
  write_tree_with_fixture(workspace);
  Watching watch(workspace, {"-k", "S.a"});
  watch.next_round();
  const Descriptor stalled = stall_listing(workspace, [&] { write_tree_with_fixture(workspace); });
  scripted(workspace, {"a"});
  CHECK(watch.interrupt() == 128 + SIGINT);
}

TEST_CASE("watch finds a program that cordon.toml names before it is there") {
  const Workspace workspace;
  workspace.script("old", "true");
  workspace.write("cordon.toml", "[[program]]\npath = 'old'");
  const Watching watch(workspace, {});
  watch.next_round();
  workspace.write("cordon.toml", "[[program]]\npath = 'old'\n[[program]]\npath = 'new'");
  REQUIRE(eventually([&] { return contains(watch.errors(), "cordon: "); }));
  std::filesystem::rename(workspace.script("draft", "false"), workspace.path() / "new");
  CHECK(watch.next_round()["new"].status == "failed");
}

TEST_CASE("watch remembers a failing program that has left its glob") {
  const Workspace workspace;
  workspace.script("bad_test", "false");
  workspace.script("good_test", "true");
  workspace.write("cordon.toml", "[[program]]\npath = '*_test'");
  const Watching watch(workspace, {});
  CHECK(watch.next_round().status == 1);
  std::filesystem::remove(workspace.path() / "bad_test");
  std::filesystem::rename(workspace.script("draft", "true; true"), workspace.path() / "good_test");
  const RunOutcome without = watch.next_round();
  check_verdicts(without, {{"good_test", "passed"}});
  CHECK(without.status == 1);
  std::filesystem::rename(workspace.script("draft", "true"), workspace.path() / "bad_test");
  CHECK(watch.next_round().status == 0);
}

}  // namespace
}  // namespace cordon::testing
