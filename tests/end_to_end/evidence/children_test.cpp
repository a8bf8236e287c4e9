// A crash in a child of a framework's case.
#include "evidence.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("a child's crash explains the failure of its own case, unless it was a death test") {
  const Words options = GENERATE(Words{}, Words{"--launch", "exec"}, Words{"--isolate", "program"});
  const RunOutcome run = run_evidence(Workspace(), "name:Child.*", options);
  CHECK(run.verdicts() == Verdicts{{"Child.Crashes", "failed assertion"},
                                   {"Child.CrashesAsExpected", "passed"},
                                   {"Child.Mends", "failed assertion"},
                                   {"Child.MendsThenCrashes", "failed assertion"},
                                   {"Child.HandlerAborts", "failed assertion"},
                                   {"Child.DiesBeforeFailure", "failed assertion"}});
  for (const char* name : {"Child.Crashes", "Child.MendsThenCrashes", "Child.HandlerAborts"}) {
    CHECK(contains(run[name].message, "a child also crashed: SIGSEGV at address 0x4 in process"));
    CHECK(value_of(run[name], "price_of", "item") == R"("child's")");
  }
  CHECK(run["Child.Mends"].stacks.empty());
  CHECK(run["Child.CrashesAsExpected"].stacks.empty());
  CHECK(run["Child.DiesBeforeFailure"].stacks.empty());
}

TEST_CASE("gdb stops in the process that crashed") {
  const Workspace workspace;
  workspace.script("wrapper", "/bin/true; '" + subject("gtest_evidence") + "' --gtest_filter=Values.Crash; exit 1");
  workspace.write("cordon.toml", "[[program]]\npath = '" + subject("gtest_evidence") + R"('
    [[program]]
    path = 'wrapper'
    framework = 'plain'
    [[terminal]]
    name = 'screen'
    command = [')" + subject("gtest_evidence") +
                                     R"(', '--gtest_filter=Values.Crash']
    steps = [{ exit = 0 }])");
  run_cordon(workspace, {"-k", "name:Child.Crashes or name:wrapper or name:screen"});
  for (const char* name : {"Child.Crashes", "wrapper", "screen"}) {
    const Finished debugged = workspace.execute(
        {cordon_path(), "debug", name, "--debugger", std::string(quiet_gdb) + " -ex 'echo STACK' -ex bt"});
    INFO(name << debugged.out << debugged.err);
    CHECK(contains(debugged.out.substr(std::min(debugged.out.find("STACK"), debugged.out.size())), "price_of"));
  }
}

}  // namespace
}  // namespace cordon::testing
