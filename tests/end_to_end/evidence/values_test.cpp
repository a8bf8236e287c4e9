// Values in the reports.
#include "evidence.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("a crash, an early exit and an exception have values, however the case starts") {
  const Words options = GENERATE(Words{}, Words{"--launch", "exec", "--attach", "late"});
  const RunOutcome run = run_evidence(Workspace(), "Values.Crash or Values.Exit or Values.Throw", options);
  CHECK(value_of(run["Values.Crash"], "price_of", "table") == "nullptr");
  CHECK(value_of(run["Values.Crash"], "price_of", "price").empty());
  CHECK(value_of(run["Values.Exit"], "give_up", "status") == "3");
  // By the time that the framework reports the exception, these have been freed.
  CHECK(value_of(run["Values.Throw"], "refuse", "whole") == R"("too late for tea, at some length")");
  CHECK(value_of(run["Values.Throw"], "refuse", "codes") == "{4, 5}");
}

TEST_CASE("copying a stack at a throw loads none of the test's pages") {
  const RunOutcome run = run_evidence(Workspace(), "Values.ThrowLoadsNoPage", {"--no-rerun-alone"});
  CHECK(run["Values.ThrowLoadsNoPage"].status == "passed");
}

TEST_CASE("the frames of a sanitizer's report have values") {
  const RunOutcome run = run_cordon({subject("gtest_sanitized"), "-k", "Asan.FreesTwice"});
  const std::vector<Frame>& frames = run["Asan.FreesTwice"].stacks.at(0).frames;
  CHECK(std::ranges::any_of(
      frames, [](const Frame& frame) { return contains(frame.function, "release_twice") && !frame.values.empty(); }));
}

TEST_CASE("the console has the arguments and the faulting line's locals, and every report has all values") {
  const Workspace workspace;
  const RunOutcome run =
      run_evidence(workspace, "Values.*Crash or Values.Wrapper", {"-j1", "--junit", "r.xml", "--html", "r.html"});
  INFO(run.out);
  CHECK(contains(run.out, R"(price_of(item = "teapot", steps = {7, 8, 9}))"));
  CHECK(contains(run.out, "table[steps.size()];\n        table = nullptr\n"));
  CHECK_FALSE(contains(run.out, "unrelated"));
  CHECK(contains(run.out, "-> {slots = nullptr}"));
  CHECK(contains(run.out, "return shelf.get(wanted);\n        wanted = 3\n"));
  CHECK(run["Values.Crash"]["bucket"] == run["Values.SameCrash"]["bucket"]);
  CHECK(contains(run["Values.Crash"]["stacks"], "basic_string<char"));
  CHECK(contains(workspace.read("r.xml"), "unrelated = 5"));
  CHECK(contains(workspace.read("r.html"), R"(["unrelated","local","const int","5"])"));
  CHECK_FALSE(contains(workspace.read("r.html"), "basic_string"));
  CHECK(contains(workspace.execute({cordon_path(), "show", "Values.Crash", "-v"}).out, "unrelated = 5"));
  CHECK(contains(workspace.execute({cordon_path(), "triage"}).out, "table = nullptr"));
}

TEST_CASE("values can be turned off, and their secrets reach no report") {
  const Workspace workspace;
  const RunOutcome off = run_evidence(workspace, "Values.Crash", {"--no-values"});
  CHECK(contains(off.out, "price_of(std::string const&, std::vector<int> const&)"));
  CHECK_FALSE(contains(off["Values.Crash"]["stacks"], "values"));

  // It would be cut, escaped, or shown as numbers.
  workspace.write("cordon.toml", "[[program]]\npath = '" + subject("gtest_evidence") + R"('
    env = { SHOP_TOKEN = 'hunter2"is\my-long-password' }
    [[override]]
    filter = 'Values.Crash'
    values = false)");
  const RunOutcome run = run_cordon(workspace, {"-v", "-k", "Values.Crash or Values.Secret"});
  CHECK_FALSE(contains(run["Values.Crash"]["stacks"], "values"));
  CHECK(value_of(run["Values.Secret"], "log_in", "key") == R"("[secret SHOP_TOKEN]")");
  CHECK(contains(value_of(run["Values.Secret"], "log_in", "header"), "--[secret"));
  CHECK_FALSE(contains(run.out + run["Values.Secret"]["stacks"], "hunter"));
}

}  // namespace
}  // namespace cordon::testing
