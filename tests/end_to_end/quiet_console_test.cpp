// The console says each thing once, and --quiet leaves only what went wrong.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

std::size_t times_in(const std::string& text, const std::string& part) {
  std::size_t times = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++times;
  return times;
}

TEST_CASE("what a filter leaves out is one number") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "c"}, "true");
  const Words lines = lines_in(run_cordon(workspace, {program, "case.sh", "-k", "S.a"}).out);
  REQUIRE(lines.size() == 2);
  CHECK(lines.back().starts_with("1 passed, 3 filtered in "));
}

TEST_CASE("--failed says when nothing failed") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a"});
  run_cordon(workspace, {program});
  for (const char* const name : {"run", "list"}) {
    const Finished again = verb(workspace, {name, program, "--failed"});
    CHECK(again.status == 3);
    CHECK(contains(again.out + again.err, "nothing failed last time"));
  }
}

TEST_CASE("--quiet shows what went wrong, the summary, and what else was asked for") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"good", "bad"}, "echo said $1; exit $1");
  CHECK(lines_in(run_cordon(workspace, {program, "-Q", "-k", "good"}).out).size() == 1);
  for (const Words& words : {Words{"run", program, "--quiet"}, Words{"run", program, "-Qv"}, Words{"show", "-Q"}}) {
    const std::string out = verb(workspace, words).out;
    CAPTURE(words, out);
    CHECK(contains(out, "said 1"));
    CHECK_FALSE(contains(out, "S.good"));
  }
  CHECK(contains(run_cordon(workspace, {program, "-Q", "--live"}).out, "S.good | said 0"));
}

TEST_CASE("a TAP failure's YAML block is shown once") {
  const Workspace workspace;
  workspace.script("points", R"(printf '1..2\nnot ok 1 - flat\n  ---\n  got: 3\n  ...\n'
    printf '    not ok 1 - inner\n      ---\n      got: 4\n      ...\n    1..1\nnot ok 2 - outer\n')");
  for (const Words& more : {Words{}, Words{"-v"}}) {
    const RunOutcome run = run_cordon(workspace, Words{"points", "--framework", "tap"} + more);
    CAPTURE(run.out);
    CHECK(times_in(run.out, "got: 3") == 1);
    CHECK(times_in(run.out, "got: 4") == 1);
  }
}

TEST_CASE("a Unity failure is shown once") {
  const RunOutcome run = run_cordon({subject("unity_cases"), "-k", "differs", "--", "plain"});
  CAPTURE(run.out);
  CHECK(times_in(run.out, "Expected 1 Was 2") == 1);
}

TEST_CASE("a failure that was read from the output is shown once, with what the test printed") {
  const Workspace workspace;
  workspace.script("unit", R"(printf 'own words\na.c:7:differs:FAIL: Expected 1 Was 2\n'
    printf '1 Tests 1 Failures 0 Ignored\n'; exit 1)");
  const RunOutcome run = run_cordon(workspace, {"unit", "--framework", "unity"});
  CAPTURE(run.out);
  CHECK(times_in(run.out, "Expected 1 Was 2") == 1);
  CHECK(contains(run.out, "| own words"));
  CHECK(contains(run_cordon(workspace, {"unit", "--framework", "unity", "-v"}).out, "| a.c:7:differs:FAIL"));
}

}  // namespace
}  // namespace cordon::testing
