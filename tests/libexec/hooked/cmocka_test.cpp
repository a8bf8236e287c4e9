#include "isolation/program_image.hpp"
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_cmocka(const Words& groups, const Words& options = {}, const Words& environment = {}) {
  return run_cordon(options + Words{subject("cmocka_cases"), "--"} + groups, environment);
}

const Verdicts mixed_cmocka_verdicts{{"differs", "failed assertion test"},
                                     {"faults", "unresolved crash test"},
                                     {"passes", "passed"},
                                     {"skips", "skipped"},
                                     {"leaves_mock", "failed assertion test"},
                                     {"gets_state", "passed"},
                                     {"unprepared", "unresolved assertion setup"},
                                     {"untidy", "unresolved assertion teardown"}};

TEST_CASE("cmocka: each case has its own verdict, whatever main prints and returns") {
  const RunOutcome run = run_cmocka(GENERATE(Words{"mixed"}, Words{"xml", "mixed", "forget"}));
  check_verdicts(run, mixed_cmocka_verdicts);
  CHECK(contains(run["differs"].message, "cases.cpp:"));
  CHECK(contains(run["differs"].message, "0x1 != 0x2"));
  CHECK(contains(run["faults"].message, "SIGSEGV at address 0x0"));
  CHECK(run["faults"].has_frame("store_at_zero"));
  CHECK(contains(run["passes"].out, "all is well"));
  CHECK_FALSE(contains(run["passes"].out, "skips"));
}

TEST_CASE("cmocka: a fault that it catches has its stack without the tracer") {
  const RunOutcome run = run_cmocka({"mixed"}, {"--attach", "late"});
  check_verdicts(run, mixed_cmocka_verdicts);
  CHECK(run["faults"].has_frame("store_at_zero"));
}

TEST_CASE("cmocka: the cases after one that ends the process still run") {
  const RunOutcome run = run_cmocka({"good", "fatal", "hanging", "good"}, {"--timeout", "2s", "--no-rerun-alone"});
  check_verdicts(run, {{"passes", "passed"},
                       {"aborts", "unresolved crash test"},
                       {"exits", "unresolved no-done test"},
                       {"forges", "unresolved no-done test"},
                       {"hangs", "unresolved timeout test"},
                       {"passes #2", "passed"}});
  CHECK(run["exits"].has_frame("quit_early"));
  CHECK(run["hangs"].has_frame("block_for_ever"));
}

TEST_CASE("cmocka: the cases that main leaves out after a failure still run") {
  CHECK(run_cmocka({"fragile", "unless-failed", "good"})["passes #2"].verdict == "passed");
}

TEST_CASE("cmocka: a check that aborts is a failure") {
  const RunOutcome run = run_cmocka({"mixed"}, {"-k", "differs or passes"}, {"CMOCKA_TEST_ABORT=1"});
  CHECK(run["differs"].verdict == "failed assertion test");
  CHECK(run["passes"].verdict == "passed");
}

TEST_CASE("cmocka: cases share a process unless they are isolated or selected") {
  CHECK(run_cmocka({"fragile"})["runs_first"].status == "failed");
  CHECK(run_cmocka({"fragile"}, {"--isolate", "case"}).status == 0);
  CHECK(run_cmocka({"fragile"}, {"-k", "runs_first"}).status == 0);
}

TEST_CASE("cmocka: a group's fixtures and main's filter count") {
  check_verdicts(run_cmocka({"bad-setup", "good", "bad-teardown"}), {{"passes", "unresolved assertion setup"},
                                                                     {"passes #2", "passed"},
                                                                     {"passes #3", "unresolved assertion teardown"}});
  const RunOutcome filtered = run_cmocka({"filter", "mixed"});
  CHECK(filtered.status == 0);
  CHECK(filtered["passes"].verdict == "passed");
}

TEST_CASE("cmocka: a group's set-up that ends the process costs one process") {
  check_verdicts(run_cmocka({"aborting-setup", "good"}), {{"aborts", "unresolved crash setup"},
                                                          {"exits", "unresolved no-done setup"},
                                                          {"forges", "unresolved no-done setup"},
                                                          {"passes", "passed"}});
}

TEST_CASE("cmocka: a main that a listing would mislead hides no failure") {
  const RunOutcome counting = run_cmocka({"mixed", "count"});
  check_verdicts(counting, mixed_cmocka_verdicts);
  CHECK(contains(counting.out, "it runs whole, since its main fails when no case runs"));
  CHECK(run_cmocka({"good", "count"}).status == 0);
  CHECK(run_cmocka({"good", "fatal", "count"})["exits"].status == "blocked");
  CHECK(run_cmocka({"good", "fork", "mixed"})["differs"].status == "failed");
  CHECK(contains(run_cmocka({"good", "if-any-ran", "forget"})["passes"].message, "did not list, differs, failed"));
}

TEST_CASE("cmocka: under a wrapper the cases are read from the output") {
  const RunOutcome run = run_cmocka({"mixed", "bad-setup"}, {"--wrapper", "env"}, {"CMOCKA_MESSAGE_OUTPUT=xml"});
  CHECK(contains(run.out, "it runs whole, since it runs under a wrapper"));
  CHECK(run["differs"].verdict == "failed assertion");
  CHECK(run["faults"].has_frame("store_at_zero"));
  CHECK(run["skips"].verdict == "skipped");
  CHECK(run["unprepared"].verdict == "unresolved assertion setup");
  CHECK(run["untidy"].verdict == "unresolved assertion teardown");
  CHECK(run["cmocka_cases"].verdict == "unresolved assertion setup");
}

TEST_CASE("the preload brings no library but libc into a C program") {
  const ProgramImage preload(std::filesystem::path(cordon_path()).parent_path() /
                             "../libexec/cordon/libcordon-preload.so");
  REQUIRE_FALSE(preload.libraries().empty());
  for (const std::string& library : preload.libraries()) {
    INFO(library);
    CHECK((library.starts_with("libc.") || library.starts_with("libdl.") || library.starts_with("ld-linux")));
  }
}

TEST_CASE("cmocka: debug runs one case, and bisect finds the one that breaks it") {
  const Workspace workspace;
  REQUIRE(run_cordon(workspace, {subject("cmocka_cases"), "--", "fragile"}).status == 1);
  const Finished alone = verb(workspace, {"debug", "runs_first", "--debugger", "none"});
  CHECK(alone.status == 0);
  CHECK(contains(alone.out, "[       OK ] runs_first"));
  CHECK_FALSE(contains(alone.out, "passes"));
  CHECK(contains(verb(workspace, {"bisect", "runs_first"}).out, "passes"));
}

}  // namespace
}  // namespace cordon::testing
