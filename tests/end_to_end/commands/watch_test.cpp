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
    return read_file(fmt::format("/proc/{}/fd/2", cordon_.pid())).value_or("");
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

  // The same bytes are no change, and an old failure keeps the round from looking green.
  fs::last_write_time(workspace.path() / "cases_test", fs::file_time_type::clock::now());
  workspace.script("script", "true; true");
  const RunOutcome second = watch.next_round();
  check_verdicts(second, {{"script", "passed"}});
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
