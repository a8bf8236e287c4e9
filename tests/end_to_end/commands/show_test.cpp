// cordon show.
#include "helpers.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("show writes the reports that the run wrote") {
  const Workspace workspace;
  const Words programs{subject("gtest_faults"), workspace.script("points.t", "echo 1..2; echo ok 1; echo not ok 2"),
                       workspace.script("unwanted", "true"), subject("staged_cases")};
  const std::string filter =
      "(Ends.* and not Ends.FailsAtLength) or Crash.Segv or Crash.Overflow or suite:points.t or name:fails_then_skips";
  const Words options{"-k", filter, "--retries", "1", "--variant", "it's odd", "--json", "a.json", "--junit", "a.xml"};
  const Finished run = verb(workspace, Words{"run"} + programs + options);
  const Finished replay = verb(workspace, {"show", "--json", "b.json", "--junit", "b.xml"});
  CHECK(run.status == 1);
  CHECK(replay.status == 1);
  CHECK(contains(workspace.read("a.json"), "store_at_zero"));
  CHECK(contains(workspace.read("a.json"), "\"stages\""));
  CHECK((workspace.read("a.json") == workspace.read("b.json")));
  CHECK((workspace.read("a.xml") == workspace.read("b.xml")));
  CHECK(contains(replay.out, "SIGSEGV"));
  CHECK(workspace.read(".cordon/.gitignore") == "*\n");

  CHECK(shown(workspace, {"Segv"}).verdicts() == Verdicts{{"Crash.Segv", "unresolved crash test"}});
  CHECK(contains(verb(workspace, {"show", "Ends.Passes"}).out, "all is well"));
  CHECK(contains(verb(workspace, {"show", "Crash.*"}).err, "could be any of 3 cases"));
  CHECK(verb(workspace, {"show", "'; DROP TABLE runs; --"}).status == 2);
  CHECK(contains(verb(workspace, {"show", "--run", "7"}).err, "has no run 7"));
  CHECK(contains(verb(Workspace(), {"show"}).err, "there is no history here"));
}

}  // namespace
}  // namespace cordon::testing
