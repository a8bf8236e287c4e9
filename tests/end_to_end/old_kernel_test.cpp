// On the oldest kernel that cordon supports, it does without the newer system calls or names what is lacking.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_on_old_kernel(const Workspace& workspace, const Words& arguments) {
  return outcome_of(workspace, workspace.execute(Words{subject("old_kernel")} + cordon_command(arguments)));
}

TEST_CASE("on Linux 4.18, cases fork, have stacks, lose their children and enter the history") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"passes", "crashes", "hangs", "leaks"}, R"(
    case $1 in 1) kill -SEGV $PPID;; 2) exec sleep 300;; 3) sleep 300 & ;; esac)");
  const RunOutcome run = run_on_old_kernel(workspace, {program, "--timeout", "2s", "--no-rerun-alone"});
  INFO(run.out << run.err);
  CHECK(run["S.passes"].verdict == "passed");
  CHECK(run["S.passes"]["launch"] == "fork-at-case");
  CHECK(run["S.crashes"]["cause"] == "crash");
  CHECK(run["S.hangs"]["cause"] == "timeout");
  CHECK(run["S.hangs"].has_frame("TestBody"));
  CHECK(run["S.leaks"].leaked.size() == 1);
  CHECK(outcome_of(workspace, verb(workspace, {"show", "--json", "report.json"})).verdicts() == run.verdicts());
}

TEST_CASE("on Linux 4.18, a start-up's hazards are still seen") {
  const Workspace workspace;
  const RunOutcome run = outcome_of(
      workspace, workspace.execute(Words{subject("old_kernel")} + cordon_command({subject("gtest_startup"), "-j1"}),
                                   {"HABITS=thread"}));
  CHECK(run.status == 0);
  CHECK(contains(run["StartUp.B"]["launch_reason"], "thread"));
}

TEST_CASE("on Linux 4.18, the sandbox is refused with the kernel that it needs") {
  const Workspace workspace;
  const std::string script = workspace.script("marks", "touch $TMPDIR/ran");
  const RunOutcome refused = run_on_old_kernel(workspace, {script, "--sandbox"});
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, "Linux 5.12"));
  const RunOutcome weaker = run_on_old_kernel(workspace, {script, "--sandbox=best-effort"});
  CHECK(weaker.status == 0);
  CHECK(contains(weaker.out, "Left out"));
}

}  // namespace
}  // namespace cordon::testing
