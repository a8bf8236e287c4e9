#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_qt(const std::string& program, Words arguments, const std::string& habits = "") {
  arguments.insert(arguments.begin(), {subject(program), "--no-rerun-alone"});
  const Workspace workspace;
  workspace.write("BLACKLIST", "[blacklisted]\n*\n");
  return run_cordon(workspace, arguments, {"MAIN=" + habits});
}

TEST_CASE("no QtTest function or row takes another down") {
  const std::string program = GENERATE("qt5_cases", "qt6_cases");
  CAPTURE(program);
  const RunOutcome run = run_qt(program, {});
  CHECK(run.suites.at(0).framework == "qttest");
  CHECK(run.verdicts() == Verdicts{{"Plain::prints", "passed"},
                                   {"Plain::fails", "failed assertion test"},
                                   {"Plain::crashes", "unresolved crash test"},
                                   {"Plain::fails_and_exits", "unresolved no-done test"},
                                   {"Plain::is_fatal", "unresolved crash test"},
                                   {"Plain::throws", "failed exception test"},
                                   {"Plain::skips", "skipped"},
                                   {"Plain::fails_as_expected", "passed"},
                                   {"Plain::passes_unexpectedly", "failed unexpected-pass test"},
                                   {"Plain::blacklisted", "skipped"},
                                   {"Plain::bad_init", "unresolved assertion setup"},
                                   {"Plain::bad_cleanup", "unresolved crash teardown"},
                                   {"Plain::rows:row <0>", "passed"},
                                   {"Plain::rows:row <1>", "failed assertion test"},
                                   {"Plain::rows:row <2>", "unresolved crash test"},
                                   {"Plain::rows:row <3>", "skipped"},
                                   {"Plain::rows:row <4>", "passed"},
                                   {"Plain::late_rows", "failed assertion test"},
                                   {"Plain::is_ready", "passed"}});
  CHECK(contains(run["Plain::fails"].message, "cases.cpp:34: Compared values are not the same"));
  CHECK(contains(run["Plain::is_fatal"].message, "giving up"));
  CHECK(contains(run["Plain::late_rows"].message, "in the row unlisted"));
  CHECK(run["Plain::rows:row <2>"].has_frame("store_at_zero"));
  CHECK(run["Plain::throws"].has_frame("Plain::throws"));
  CHECK(run["Plain::prints"].out == "own words\n");
  CHECK(run["Plain::prints"].err == "qwarn: own <warning>\n");
  CHECK(!contains(run.out, "qt_static_metacall"));
}

TEST_CASE("global QtTest rows are cases, however they are started") {
  const std::string program = GENERATE("qt5_cases", "qt6_cases");
  const Words options = GENERATE(Words{}, Words{"--isolate", "case"}, Words{"--wrapper", "env"});
  CAPTURE(program, options);
  std::map<std::string, std::string> statuses;
  for (const auto& [name, verdict] : run_qt(program, options, "global").verdicts())
    statuses[name] = verdict.substr(0, verdict.find(' '));
  CHECK(statuses == Verdicts{{"Global::sums:one:a", "passed"},
                             {"Global::sums:one:b", "passed"},
                             {"Global::sums:two:a", "passed"},
                             {"Global::sums:two:b", "failed"}});
}

TEST_CASE("initTestCase and cleanupTestCase are stages of an object's cases") {
  const auto run = [](const std::string& habit) { return run_qt("qt5_cases", {"--", "sums:a"}, "global " + habit); };
  CHECK(run("skips").verdicts() == Verdicts{{"Global::sums:one:a", "skipped"}, {"Global::sums:two:a", "skipped"}});
  CHECK(run("bad-setup")["Global::sums:two:a"].verdict == "unresolved assertion setup");
  CHECK(run("fatal-setup").verdicts() ==
        Verdicts{{"Global::sums:one:a", "unresolved crash setup"}, {"Global::sums:two:a", "unresolved no-done setup"}});
  CHECK(run("bad-teardown").verdicts() ==
        Verdicts{{"Global::sums:one:a", "passed"}, {"Global::sums:two:a", "unresolved assertion teardown"}});
}

TEST_CASE("a failing QtTest row whose tag the report garbles is not lost") {
  CHECK(run_qt(GENERATE("qt5_cases", "qt6_cases"), {"--isolate", "case"}, "global control").status == 1);
}

TEST_CASE("a QtTest main may run several objects, and ignore its arguments and their results") {
  const std::string habits = GENERATE("deaf", "deaf stops");
  CHECK(run_qt("qt6_cases", {"-k", "two or crashes or is_ready"}, habits).verdicts() ==
        Verdicts{{"Global::sums:two:a", "passed"},
                 {"Global::sums:two:b", "failed assertion test"},
                 {"Plain::crashes", "unresolved crash test"},
                 {"Plain::is_ready", "passed"}});
}

TEST_CASE("a CTest entry keeps QtTest's own reports") {
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake", "add_test(file " + subject("qt5_cases") + " -xml -o own.xml prints)\n" +
                                             "add_test(text " + subject("qt5_cases") + " is_ready)\n" +
                                             "set_tests_properties(text PROPERTIES PASS_REGULAR_EXPRESSION Totals)\n");
  CHECK(run_cordon(workspace, {"."}).verdicts() ==
        Verdicts{{"Plain::prints", "passed"}, {"Plain::is_ready", "passed"}});
  CHECK(contains(workspace.read("own.xml"), "<TestFunction name=\"prints\">"));
}

}  // namespace
}  // namespace cordon::testing
