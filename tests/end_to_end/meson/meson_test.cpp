// Build folders that the real Meson has configured.
#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

// In `lists`, `sh` is the shell and `gtest` is a GoogleTest program.
struct MesonProject : Workspace {
  void configure(const std::string& lists, const std::string& folder = "build", const Words& options = {}) const {
    write("meson.build", fmt::format("project('demo')\nsh = find_program('sh')\ngtest = find_program('{}')\n{}",
                                     subject("ctest_gtest"), lists));
    Words command{"meson", "setup", folder};
    command.insert(command.end(), options.begin(), options.end());
    const Finished configured = execute(command);
    INFO(configured.out + configured.err);
    REQUIRE(configured.status == 0);
  }
  RunOutcome cordon(const Words& arguments = {}, const Words& environment = {}) const {
    return run_cordon(*this, arguments, environment);
  }
};

// Of the suite of each entry that was selected.
Verdicts statuses_of_entries(const RunOutcome& outcome) {
  Verdicts statuses;
  for (const ReportedSuite& suite : outcome.suites) {
    if (suite.status != "filtered") statuses[suite.name] = suite.status;
  }
  return statuses;
}

TEST_CASE("a framework's program in a TAP entry has its stacks, and its TAP still counts", "[meson]") {
  const MesonProject project;
  project.configure(fmt::format(R"(
    test('crashes', find_program('{}'), args: ['mixed'], env: ['CMOCKA_MESSAGE_OUTPUT=tap'], protocol: 'tap', should_fail: true)
    test('bails', find_program('{}'), args: ['-p', '/plain/passes'], env: ['MAIN=bails'], protocol: 'tap'))",
                                subject("cmocka_cases"), subject("glib_cases")));
  const RunOutcome outcome = project.cordon({"--no-rerun-alone"});
  CHECK(outcome["faults"].verdict == "unresolved crash test");
  CHECK(outcome["faults"].has_frame("store_at_zero"));
  CHECK(outcome["/plain/passes"].message == "its TAP says: Bail out! in main");
}

TEST_CASE("Meson's statuses and should_fail hide no fault", "[meson]") {
  struct Row {
    std::string protocol, commands, plain, inverted;
  };
  const std::vector<Row> rows{
      {"exitcode", "true", "passed", "failed"},
      {"exitcode", "exit 1", "failed", "passed"},
      {"exitcode", "exit 77", "skipped", "skipped"},
      {"exitcode", "exit 99", "error", "error"},
      {"exitcode", "kill -SEGV $$", "error", "error"},
      {"exitcode", "kill -ABRT $$", "error", "passed"},
      {"rust", "exit 101", "failed", "passed"},
      {"tap", "echo 1..1; echo ok", "passed", "failed"},
      {"tap", "echo 1..2; echo not ok; echo ok", "failed", "passed"},
      {"tap", "echo 1..1; echo ok; exit 1", "failed", "failed"},
      {"tap", "echo 1..2; echo not ok", "error", "error"},
      {"tap", "echo 1..0", "skipped", "skipped"},
      {"tap", "true", "skipped", "skipped"},
  };
  std::string lists;
  Verdicts wanted;
  for (const Row& row : rows) {
    for (const bool inverts : {false, true}) {
      const std::string name = fmt::format("{} {} {}", row.protocol, row.commands, inverts);
      lists += fmt::format("test('{}', sh, args: ['-c', '{}'], protocol: '{}', should_fail: {})\n", name, row.commands,
                           row.protocol, inverts);
      wanted[name] = inverts ? row.inverted : row.plain;
    }
  }
  const MesonProject project;
  project.configure(lists + "benchmark('not a test', sh, args: ['-c', 'false'])");
  const RunOutcome outcome = project.cordon({"--no-rerun-alone"});
  CHECK(statuses_of_entries(outcome) == wanted);
  CHECK(contains(outcome.out + outcome.err, "does not read the protocol rust"));
}

TEST_CASE("a framework program in a Meson tree reports each case, even after a crash", "[meson]") {
  const MesonProject project;
  project.configure(R"(
test('faults', gtest, args: '--gtest_filter=Fault.*:Plain.SeesColour', protocol: 'gtest', env: {'COLOUR': 'green'})
test('known', gtest, args: '--gtest_filter=Plain.F*', should_fail: true))");
  const RunOutcome outcome = project.cordon({"build"});
  CHECK(outcome.verdicts() == Verdicts{{"Plain.SeesColour", "passed"},
                                       {"Fault.Crashes", "unresolved crash test"},
                                       {"Fault.QuitsEarly", "unresolved no-done test"},
                                       {"Plain.First", "passed"},
                                       {"Plain.Fails", "passed"}});
  CHECK(outcome["Fault.Crashes"].has_frame("store_at_zero"));
  CHECK(contains(outcome["Fault.QuitsEarly"].message, "meson test would not fail this"));
}

TEST_CASE("a Meson test gets its surroundings from the caller, the setup and itself", "[meson]") {
  const MesonProject project;
  project.write("subprojects/sub/meson.build", "project('sub')\ntest('show', find_program('true'))");
  project.configure(R"(subproject('sub')
outer = environment()
outer.append('LIST', 'setup')
add_test_setup('usual', env: outer, is_default: true, exclude_suites: 'slow')
add_test_setup('wrapped', exe_wrapper: ['env', 'WRAPPED=yes'], timeout_multiplier: 2)
inner = environment()
inner.prepend('LIST', 'test')
test('show', sh, args: ['-c', 'echo $LIST $WRAPPED "$1" ${PWD##*/}; test $MALLOC_PERTURB_ -gt 0', '-', 'a=\né'], env: inner)
test('show', sh, args: ['-c', 'test -e meson.build'], workdir: meson.current_source_dir(), timeout: 0)
test('hangs', sh, args: ['-c', 'echo >ran; exec sleep 600'], suite: 'slow', protocol: 'tap'))",
                    "odd $x é");

  const RunOutcome usual = project.cordon({"-C", "odd $x é"}, {"LIST=caller"});
  CHECK(statuses_of_entries(usual) == Verdicts{{"show", "passed"}, {"show #2", "passed"}, {"sub:show", "passed"}});
  CHECK(usual["show"].out == "test:caller:setup a=\né odd $x é\n");

  const RunOutcome wrapped =
      project.cordon({"odd $x é", "--setup=demo:wrapped", "-t0", "-k", "not (tag:slow or tag:sub)"});
  CHECK(statuses_of_entries(wrapped) == Verdicts{{"show", "passed"}, {"show #2", "passed"}});
  CHECK(wrapped["show"].out.starts_with("test yes "));
  CHECK(project.read("odd $x é/ran").empty());

  const RunOutcome slow =
      project.cordon({"odd $x é", "--setup=wrapped", "--suite=slow", "--timeout=0.1", "--no-rerun-alone"});
  CHECK(statuses_of_entries(slow) == Verdicts{{"hangs", "error"}});
  CHECK(contains(slow["hangs"].message, "after 0.2 s"));

  const RunOutcome unknown = project.cordon({"odd $x é", "--setup=demo:other"});
  CHECK((unknown.status == 2 && contains(unknown.err, "demo:other")));
}

TEST_CASE("nothing runs beside or past a Meson test that is not parallel, but shards may part them", "[meson]") {
  const MesonProject project;
  project.configure(
      R"(foreach row : [['c', 0, true], ['b', 0, false], ['e', -1, true], ['d', 0, false], ['a', 5, false]]
  test(row[0], sh, args: ['-c', 'printf $0 >>order', row[0]], priority: row[1], is_parallel: row[2])
endforeach)",
      "builddir");
  CHECK(project.cordon({"-j4"}).status == 0);
  CHECK(project.read("builddir/order") == "acbde");
  const std::size_t first = statuses_of_entries(project.cordon({"--shard=1/2"})).size();
  CHECK((first > 0 && first < 5));

  project.write("cordon.toml", "meson = ['builddir']\n[[override]]\nfilter = 'suite:e'\nexpect_failure = true\n");
  const RunOutcome configured = project.cordon();
  CHECK(configured["e"].verdict == "failed unexpected-pass");
  CHECK(configured["a"].verdict == "passed");
}

TEST_CASE("a Meson tree that is unbuilt, stale or copied does not pass in silence", "[meson]") {
  const MesonProject project;
  project.write("main.c", "int main(int count, char** words) { return count - 1; }\n");
  project.configure(R"(add_languages('c', native: false)
program = executable('program', 'main.c', build_by_default: false)
test('direct', program)
test('indirect', sh, args: ['-c', './program x'], depends: program, should_fail: true))");
  const RunOutcome unbuilt = project.cordon();
  CHECK(unbuilt.verdicts() == Verdicts{{"direct", "unresolved spawn"}, {"indirect", "unresolved spawn"}});
  CHECK(contains(unbuilt["indirect"].message, "--build"));
  CHECK(project.cordon({"--build"}).status == 0);
  const RunOutcome fresh = project.cordon();
  CHECK_FALSE(contains(fresh.out + fresh.err, "not up to date"));

  project.write("main.c", "broken\n");
  const RunOutcome stale = project.cordon();
  CHECK(contains(stale.out + stale.err, "not up to date"));
  CHECK(project.cordon({"--build"}).status == 2);

  REQUIRE(project.execute({"cp", "-r", "build", "copy"}).status == 0);
  const RunOutcome copied = project.cordon({"copy"});
  CHECK((copied.status == 2 && contains(copied.err, "cannot be moved or copied")));
}

TEST_CASE("a cross-built Meson test runs under the exe wrapper, and is skipped without one", "[meson]") {
  const MesonProject project;
  const bool has_wrapper = GENERATE(true, false);
  project.write("main.c", "#include <stdlib.h>\nint main(void) { return !getenv(\"EMULATED\"); }\n");
  project.write("cross.ini", fmt::format("[properties]\nneeds_exe_wrapper = true\n[binaries]\nc = 'cc'\n{}\n",
                                         has_wrapper ? "exe_wrapper = ['env', 'EMULATED=1']" : ""));
  project.configure("add_languages('c', native: false)\ntest('cross', executable('program', 'main.c'))", "build",
                    {"--cross-file", "cross.ini"});
  CHECK(project.cordon({"--build"})["cross"].status == (has_wrapper ? "passed" : "skipped"));
}

}  // namespace
}  // namespace cordon::testing
