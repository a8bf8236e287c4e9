#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_glib(Words arguments, const std::string& habit = "") {
  arguments.insert(arguments.begin(), {subject("glib_cases"), "--no-rerun-alone"});
  return run_cordon(arguments, {"MAIN=" + habit});
}

TEST_CASE("no GLib case takes another down, with or without the preload") {
  const bool is_preloaded = GENERATE(true, false);
  CAPTURE(is_preloaded);
  const RunOutcome run = run_glib(is_preloaded ? Words{"-k", "plain"} : Words{"-k", "plain", "--wrapper", "env"});
  const std::string stage = is_preloaded ? " test" : "";
  CHECK(run.suites.at(0).framework == "glib");
  CHECK(run.verdicts() == Verdicts{{"/plain/passes", "passed"},
                                   {"/plain/shares", "passed"},
                                   {"/plain/prints", "passed"},
                                   {"/plain/asserts", "failed assertion" + stage},
                                   {"/plain/fails", "failed assertion"},
                                   {"/plain/warns", "failed assertion" + stage},
                                   {"/plain/warns in fields", "failed assertion" + stage},
                                   {"/plain/errs", "unresolved crash" + stage},
                                   {"/plain/skips", "skipped"},
                                   {"/plain/incomplete", "skipped"},
                                   {"/plain/crashes", "unresolved crash" + stage},
                                   {"/plain/exits", "unresolved no-done" + stage},
                                   {"/plain/excused", "passed"},
                                   {"/plain/traps", "passed"},
                                   {"/plain/größe", "passed"}});
  CHECK(contains(run["/plain/asserts"].message, "cases.c:17: assertion failed (1 == 2)"));
  CHECK(run["/plain/warns"].has_frame("warns"));
  CHECK(contains(run["/plain/errs"].message, "giving up"));
  CHECK(run["/plain/incomplete"].message == "incomplete: later");
  CHECK(run["/plain/crashes"].has_frame("store_at_zero"));
  CHECK(!contains(run.out, "g_test_run"));
  if (!is_preloaded) return;
  CHECK(run["/plain/prints"].out == "own words");
  CHECK(run["/plain/prints"].err == "own errors\n");
}

TEST_CASE("GLib fixtures have stages, and nothing that a case prints makes it pass") {
  CHECK(run_glib({"--", "-p", "/odd"}).verdicts() == Verdicts{{"/odd/fixture", "passed"},
                                                              {"/odd/bad setup", "unresolved assertion setup"},
                                                              {"/odd/bad teardown", "unresolved crash teardown"},
                                                              {"/odd/aborts", "unresolved crash test"},
                                                              {"/odd/forges", "unresolved no-done test"},
                                                              {"/odd/unheard", "failed assertion"}});
}

TEST_CASE("a GLib case does not bring along the suite of the same name") {
  CHECK(run_glib({"-k", "nest"}).verdicts() ==
        Verdicts{{"/nest/outer", "passed"}, {"/nest/outer/inner", "unresolved crash test"}});
}

TEST_CASE("the user's isolation replaces the shared process of an older framework") {
  CHECK(run_glib({"-k", "passes or shares", "--isolate", "case"})["/plain/shares"].status == "failed");
  CHECK(run_glib({"-k", "asserts or skips", "--isolate", "program"})["/plain/skips"].status == "blocked");
}

TEST_CASE("any number of failed assertions and hangs leave the remaining GLib cases to run") {
  const RunOutcome many = run_glib({}, "many");
  const std::vector<ReportedCase>& cases = many.suites.at(0).cases;
  CHECK(std::ranges::count(cases, "failed", &ReportedCase::status) == 30);
  CHECK(std::ranges::count(cases, "passed", &ReportedCase::status) == 270);

  const RunOutcome hangs = run_glib({"-k", "hangs", "--timeout", "500ms"}, "hangs");
  CHECK(hangs["/hangs/5"].verdict == "unresolved timeout test");
  CHECK(hangs["/hangs/not"].status == "passed");
}

TEST_CASE("a GLib program's main may make assertions non-fatal, skip itself or ignore its flags") {
  CHECK(contains(run_glib({"-k", "asserts"}, "nonfatal")["/plain/asserts"].message, "cases.c:17: "));
  CHECK(run_glib({}, "skips").suites.at(0).cases.at(0).status == "skipped");
  CHECK(run_glib({"-k", "asserts or skips"}, "deaf").verdicts() ==
        Verdicts{{"/plain/asserts", "failed assertion test"}, {"/plain/skips", "skipped"}});
  const RunOutcome deaf = run_glib({"--wrapper", "env"}, "deaf");
  CHECK(deaf["/plain/passes"].status == "passed");
  CHECK(deaf.status == 1);
  CHECK(contains(deaf.out + deaf.err, "ignores GLib's flags"));
}

TEST_CASE("a GLib case whose name holds a random number passes") {
  const std::string habit = GENERATE("seeded", "unseeded");
  const RunOutcome run = run_glib({}, habit);
  CHECK(run.status == 0);
  REQUIRE(run.verdicts().size() == 1);
  CHECK(contains(run.verdicts().begin()->first, "/random/1000"));
  CHECK(contains(run.out, "it runs whole") == (habit == "unseeded"));
}

TEST_CASE("a GLib main may reject cordon's flags, or return before it lists a case") {
  CHECK(contains(run_glib({}, "strict").out, "it runs whole, since its main fails"));
  CHECK(run_glib({"--wrapper", "env"}, "returns").status == 0);
}

TEST_CASE("overrides choose the framework and the time to attach, in a CTest tree too") {
  const Workspace workspace;
  workspace.write("tree/CTestTestfile.cmake", "add_test(listed " + subject("glib_cases") + " -r /nest)\n" +
                                                  "add_test(whole " + subject("glib_cases") + " -p /plain/passes)\n" +
                                                  "add_test(red " + subject("glib_cases") +
                                                  " -p /plain/asserts -p /plain/passes)\n");
  workspace.write("cordon.toml", R"(ctest = ["tree"]
[[override]]
filter = "suite:whole"
framework = "plain"
attach = "late"
)");
  const RunOutcome run = run_cordon(workspace, {"--no-rerun-alone"});
  CHECK(run.verdicts() == Verdicts{{"/nest/outer/inner", "unresolved crash test"},
                                   {"/nest/outer", "passed"},
                                   {"whole", "passed"},
                                   {"/plain/asserts", "failed assertion test"},
                                   {"/plain/passes", "passed"}});
  CHECK(!contains(run["/plain/asserts"].message, "would not fail"));
}

}  // namespace
}  // namespace cordon::testing
