// Build folders of Automake, and libtool's scripts. Configuring is slow, so all these tests share one tree.
#include "support/runs.hpp"
#include "support/skip.hpp"

namespace cordon::testing {
namespace {

class AutomakeTree : public Workspace {
 public:
  AutomakeTree() {
    std::filesystem::copy(CORDON_AUTOMAKE_PROJECT, path(), std::filesystem::copy_options::recursive);
    shell("autoreconf -i && mkdir build && cd build && ../configure CFLAGS=-g");
    CHECK(verb(*this, {"list", "build", "--build"}).status == 0);
    shell("cp " + subject("ctest_gtest") + " build/library/.libs/cases");
  }

  void shell(const std::string& commands) const {
    const Finished finished = execute({"/bin/sh", "-ec", commands}, {"MAKEFLAGS"});
    INFO(commands << finished.out << finished.err);
    REQUIRE(finished.status == 0);
  }

  RunOutcome run(const Words& arguments, const Words& environment = {}) const {
    return run_cordon(*this, Words{"--no-history"} + arguments, environment);
  }

  [[nodiscard]] bool has(const std::string& file) const { return exists(path() / file); }
};

const AutomakeTree& automake_tree() {
  if (Workspace().execute({"/bin/sh", "-c", "command -v automake && command -v libtoolize"}).status != 0)
    skip("Automake or libtool is not installed");
  static const AutomakeTree tree;
  return tree;
}

TEST_CASE("Automake's exit statuses and expected failures keep their meaning", "[automake]") {
  const RunOutcome run = automake_tree().run({"build/basic"});
  check_verdicts(run, {{"first-passes", "passed"},
                       {"second-passes", "passed"},
                       {"fails", "failed exit-code"},
                       {"skips", "skipped"},
                       {"breaks", "unresolved exit-code"},
                       {"soft-breaks", "failed exit-code"},
                       {"deep/prints", "passed"},
                       {"known-fails", "passed"},
                       {"known-passes", "failed unexpected-pass"},
                       {"known-breaks", "unresolved exit-code"},
                       {"known-crashes", "unresolved crash"}});
  CHECK(automake_tree().has("build/basic/deep"));
}

TEST_CASE("an Automake tree runs in make's order, with the variables that make exports", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  const RunOutcome run = tree.run({"-k", "suite:*-passes or suite:basic/deep/* or suite:serial/skips"},
                                  {"JOURNAL=" + tree.write("journal", "")});
  CHECK(lines_in(tree.read("journal")).front() == "first-passes");
  CHECK(contains(tree.read("journal"), "second-passes\nprints\nknown-passes\n"));
  CHECK(tree.read("journal").ends_with("top-passes\nskips\n"));
  CHECK(
      contains(run["basic/deep/prints"].out, "FROM_TOP=yes FROM_CHECK=yes srcdir=../../basic ../../basic/deep/prints"));
  CHECK(contains(run.out + run.err, "make check would also run check-local"));
  CHECK_FALSE(tree.has("build/check-local-ran"));
}

TEST_CASE("loading an Automake tree runs nothing and changes no file", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  tree.shell("rm -rf build/environment/*.d; touch basic/Makefile.am build/library/answer.c build/basic/fails.log");
  const Words list_files{"find", "build", "-printf", "%p %T@\n"};
  const std::string before = tree.execute(list_files).out;
  const Finished listed = verb(tree, {"list", "build", "-k", "suite:basic/* or suite:environment/uses*"},
                               {"JOURNAL=" + tree.write("journal", ""), "MAKEFLAGS=tB -j2 -- TESTS=none"});
  CHECK(contains(listed.out, "basic/known-fails"));
  CHECK(tree.read("journal").empty());
  CHECK(tree.execute(list_files).out == before);
}

TEST_CASE("a test gets Automake's test environment, whatever shell code that holds", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  const RunOutcome run = tree.run({"build/environment"});
  CHECK(contains(run["one-prints.sourced"].out, "COLOUR=green NAME=one-prints.sourced in make "));
  CHECK(contains(run["two.named"].out, "COLOUR=deep red NAME=two.named in make "));
  CHECK(contains(run["two.named"].out, " prints it's ../../environment/two.named"));
  CHECK(run["uses-folder.shell"].verdict == "passed");
  CHECK(run["uses-folder.shell"].err == "on nine\n");
  CHECK(run["passes.left"].status == "unresolved");
  CHECK(run["Plain.SeesColour"].verdict == "passed");
  CHECK(run["Fault.Crashes"].has_frame("store_at_zero"));
  CHECK(run["Fault.QuitsEarly"].status == "unresolved");

  tree.script("gdb", R"(echo "$COLOUR $*")");
  const Finished debugged = verb(tree, {"debug", "Plain.First", "build/environment", "--debugger", "./gdb"});
  CHECK(debugged.out.starts_with("green "));
  CHECK(contains(debugged.out, "library/.libs/cases --gtest"));
}

TEST_CASE("the tests of Automake's TAP driver are read as TAP, with its options", "[automake]") {
  const RunOutcome run = automake_tree().run({"build/tap"});
  check_verdicts(run, {{"first", "passed"},
                       {"second", "skipped"},
                       {"third", "passed"},
                       {"fourth", "failed assertion"},
                       {"fifth", "passed"},
                       {"before status", "failed exit-code"},
                       {"before ignored-status", "passed"},
                       {"stderr", "unresolved protocol"},
                       {"on merged-stderr", "passed"},
                       {"silent", "unresolved protocol"},
                       {"known-fails", "failed exit-code"},
                       {"skips", "failed exit-code"}});
}

TEST_CASE("a project's own driver or rule is judged by its .trs file", "[automake]") {
  const RunOutcome run = automake_tree().run({"build/drivers"});
  check_verdicts(run, {{"PASS", "passed"},
                       {"FAIL", "failed exit-code"},
                       {"XPASS", "failed exit-code"},
                       {"SKIP", "skipped"},
                       {"ERROR", "unresolved exit-code"},
                       {"nothing", "unresolved exit-code"},
                       {"own.test", "failed exit-code"}});
  CHECK(run["FAIL"].out == "the log of FAIL\n");
  CHECK_FALSE(automake_tree().has("build/drivers/FAIL.trs"));
}

TEST_CASE("Automake's serial harness has no hard errors, and its environment may end in a command", "[automake]") {
  const RunOutcome run = automake_tree().run({"build/serial", "-j2"});
  check_verdicts(
      run, {{"prints", "passed"}, {"skips", "skipped"}, {"breaks", "failed exit-code"}, {"known-breaks", "passed"}});
  CHECK(contains(run["prints"].out, "NAME=prints "));
}

TEST_CASE("an unbuilt Automake test is no expected failure, and --build makes it", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  tree.shell("rm build/late/made.test build/late/data");
  const RunOutcome unbuilt = tree.run({"build/late"});
  CHECK(unbuilt["made.test"].verdict == "unresolved spawn");
  CHECK(contains(unbuilt.out + unbuilt.err, "would first make data"));
  CHECK(tree.run({"build/late", "--build"})["made.test"].verdict == "passed");
}

TEST_CASE("libtool's script hides neither a framework nor a stack", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  for (const Words& paths : {Words{"build/library"}, Words{"build/library/asks", "build/library/cases"}}) {
    const RunOutcome run = tree.run(paths + Words{"-k", "asks or Plain.F*"});
    CHECK(run["asks"].has_frame("answer"));
    CHECK(run["Plain.First"].verdict == "passed");
    CHECK(run["Plain.Fails"].status == "failed");
  }
}

TEST_CASE("a program that libtool links on its first run is linked, and an edited script is run", "[automake]") {
  const AutomakeTree& tree = automake_tree();
  tree.shell(R"(cd build/library
    sed 's/^\(fast_install=\).*/\1yes/; s/^\(shlibpath_overrides_runpath=\).*/\1no/' ../libtool >relinking
    sh -c '$(sed -n "1s/^#!//p" relinking) relinking --tag=CC --mode=link cc -o late main.o libanswer.la'
    grep -q "program=lt-" late
    sed '2s/^/exit 5/' asks >early
    sed 's/^ *func_exec_program \$/exit 6; &/' asks >middle
    head -n 9 asks >heading
    chmod +x early middle heading)");
  CHECK(contains(verb(tree, {"debug", "late", "build/library/late", "--print"}).out, ".libs/lt-late"));
  const RunOutcome run = tree.run({"build/library/early", "build/library/middle", "build/library/heading"});
  CHECK(contains(run["early"].message, "5"));
  CHECK(contains(run["middle"].message, "6"));
  CHECK(run["heading"].verdict == "passed");
}

}  // namespace
}  // namespace cordon::testing
