// Routes that share work between cases: forks at the case, shared set-ups and batches.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

const Verdicts costly{{"All/Costly.Use/0", "passed"},
                      {"All/Costly.Use/1", "unresolved crash test"},
                      {"All/Costly.Use/2", "failed assertion"},
                      {"All/Costly.Use/3", "passed"},
                      {"All/Costly.Use/4", "passed"}};

TEST_CASE("each build of GoogleTest forks at the case, and keeps what exec would give") {
  const std::string program = GENERATE(CORDON_GTEST_BUILDS);
  CAPTURE(program);
  const RunOutcome run = run_cordon({subject(program), "-j2"});
  CHECK(run.verdicts() == run_cordon({subject(program), "-j2", "--launch", "exec"}).verdicts());
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CAPTURE(one.name, one["launch_reason"]);
    if (!one.name.starts_with("All/")) CHECK(one["launch"] == "fork-at-case");
  }
  for (const auto& [name, verdict] : costly) CHECK(run[name].verdict == verdict);
  CHECK(run["Registry.IsWhole"].verdict == "passed");
  CHECK(contains(run["Registry.IsWhole"].out, "heard IsWhole"));
  CHECK(run["Registry.Skips"].message.ends_with("not today"));
  CHECK(run["RegistryDeathTest.Dies"].verdict == "passed");
  CHECK(run["Order.Crashes"].has_frame("store_at_zero"));
}

TEST_CASE("a stripped program forks before main, and says why") {
  const RunOutcome run = run_cordon({subject("gtest_faults_stripped"), "-k", "Fresh.*", "-j1"});
  CHECK(run["Fresh.Two"]["launch"] == "fork-before-main");
  CHECK(contains(run["Fresh.Two"]["launch_reason"], "stripped"));
}

TEST_CASE("every route gives every subject the same verdicts") {
  const std::string program = GENERATE("gtest_faults", "gtest_sanitized", "catch2_own", "doctest_cases", "boost_cases");
  CAPTURE(program);
  const auto statuses = [&](const Words& route) {
    Verdicts found;
    const RunOutcome run =
        run_cordon(Words{subject(program), "-j2", "--timeout", "20", "-k", "not *ang* and not *loop*"} + route);
    for (const ReportedCase& one : run.suites.at(0).cases) found[one.name] = one.status + " " + one["cause"];
    return found;
  };
  const Verdicts executed = statuses({"--launch", "exec"});
  for (const Words& route : {Words{}, Words{"--share-setup"}, Words{"--isolate", "batch"}}) {
    for (const auto& [name, status] : statuses(route)) {
      CAPTURE(route, name);
      // These two are there to notice a shared process.
      if (name != "Fresh.Two" || route.size() < 2) CHECK(status == executed.at(name));
    }
  }
}

TEST_CASE("--share-setup runs a suite's set-up once, and forks each case from there") {
  const std::string program = GENERATE(CORDON_GTEST_BUILDS);
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject(program), "-j1", "-k", "All/*", "--share-setup", "--no-rerun-alone"});
  check_verdicts(run, costly);
  CHECK(workspace.read("log") == "up\ndown\n");
}

TEST_CASE("a shared set-up that cannot be forked, or goes wrong, passes nothing extra") {
  const auto run_with = [](const std::string& habit) {
    return run_cordon({subject("gtest_sharing"), "-j1", "-k", "All/*", "--share-setup"}, {"HABITS=" + habit});
  };
  const RunOutcome threaded = run_with("leaves-thread");
  check_verdicts(threaded, costly);
  CHECK(contains(threaded["All/Costly.Use/3"]["launch_reason"], "thread"));
  for (const auto& [name, verdict] : run_with("setup-fails").verdicts()) CHECK(verdict == "unresolved assertion setup");
  CHECK(run_with("teardown-fails")["All/Costly.Use/4"].verdict == "unresolved assertion teardown");
}

TEST_CASE("a batch lays each fault to its own case, and goes on") {
  const RunOutcome run = run_cordon({subject("gtest_sharing"), "-j1", "-k", "Order.*", "--isolate", "batch"});
  check_verdicts(run, {{"Order.Pollutes", "passed"},
                       {"Order.Suffers", "unresolved order-dependent"},
                       {"Order.Crashes", "unresolved crash test"},
                       {"Order.SpoilsExit", "unresolved crash"},
                       {"Order.Hangs", "passed"},
                       {"Order.Last", "passed"}});
  CHECK(run["Order.SpoilsExit"].has_frame("store_at_zero"));
  CHECK(contains(run["Order.Last"].out, "the last words"));
  CHECK_FALSE(contains(run["Order.Hangs"].out, "the last words"));
}

TEST_CASE("a hang in a batch is one timeout") {
  const RunOutcome run = run_cordon(
      {subject("gtest_sharing"), "-k", "*.Pollutes or *.Hangs or *.Last", "--isolate", "batch", "--timeout", "2"},
      {"HABITS=hangs"});
  check_verdicts(run,
                 {{"Order.Pollutes", "passed"}, {"Order.Hangs", "unresolved timeout test"}, {"Order.Last", "passed"}});
}

TEST_CASE("cases keep their order unless shuffled, and a seed repeats one") {
  const std::string isolation = GENERATE("case", "batch", "program");
  const auto order = [&](const Words& options) {
    const Workspace workspace;
    run_cordon(workspace, Words{scripted(workspace, {"a", "b", "c", "d", "e", "f", "g"}, "printf $1 >>log"), "-j1",
                                "--isolate", isolation} +
                              options);
    return workspace.read("log");
  };
  CHECK(order({}) == "0123456");
  const std::string shuffled = order({"--shuffle=7"});
  CHECK(shuffled != "0123456");
  CHECK(shuffled.size() == 7);
  CHECK(shuffled == order({"--shuffle=7"}));
}

TEST_CASE("a case that fails only beside another stays failed, with advice") {
  const Workspace workspace;
  const Mailbox to_holder(workspace, "go");
  const Mailbox to_victim(workspace, "held");
  const std::string program = scripted(workspace, {"holder", "victim"}, R"(
    if [ $1 = 0 ]; then echo >held; read word <go; exit; fi
    mkdir second-time || exit 0
    read word <held; echo >go; false)");
  const RunOutcome run = run_cordon(workspace, {program, "-j2"});
  check_verdicts(run, {{"S.holder", "passed"}, {"S.victim", "failed assertion"}});
  for (const char* const part : {"passes alone", "S.holder", "--cwd private", "--serial-cases"})
    CHECK(contains(run["S.victim"]["notes"], part));
}

TEST_CASE("make's jobserver limits the jobs, and gets its tokens back") {
  const Workspace workspace;
  const std::string program =
      scripted(workspace, Words(8, "x"), "mkdir held && ls -R /usr/share/doc >/dev/null; rmdir held");
  const Mailbox tokens(workspace, "tokens");
  const Words environment{"MAKEFLAGS=-j2 --jobserver-auth=fifo:" + (workspace.path() / "tokens").string()};
  CHECK(run_cordon(workspace, {program, "-j4"}, environment).status == 0);

  tokens.send("");
  const Mailbox meeting(workspace, "meeting");
  scripted(workspace, {"a", "b"}, "if [ $1 = 0 ]; then read word <meeting; else echo >meeting; fi");
  CHECK(run_cordon(workspace, {program, "-j4"}, environment).status == 0);
  CHECK(tokens.receive().empty());
}

TEST_CASE("a case may use all the processors that cordon may") {
  const std::string launch = GENERATE("auto", "exec");
  const std::string command = "grep Cpus_allowed_list /proc/self/status";
  const Workspace workspace;
  const std::string allowed = workspace.execute({"sh", "-c", command}).out;
  const RunOutcome run = run_cordon(workspace, {scripted(workspace, Words(8, "x"), command), "--launch", launch});
  for (const ReportedCase& one : run.suites.at(0).cases) CHECK(contains(one.out, allowed));
}

TEST_CASE("--run-timeout ends the run with its reports") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {workspace.script("stalls", "sleep 600"), "--run-timeout", "1"});
  CHECK(run.status == 1);
  CHECK(run["stalls"].status != "passed");
  CHECK(contains(run.out, "--run-timeout"));
}

TEST_CASE("--timeout-scale multiplies the limit") {
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {workspace.script("stalls", "sleep 600"), "--timeout", "100", "--timeout-scale", "0.001"});
  CHECK(run["stalls"].message == "still running after 0.1 s");
}

TEST_CASE("--artifacts keeps the whole output and the TMPDIR of a failed case alone") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"good", "../bad"}, "seq 100000; echo kept >$TMPDIR/file; exit $1");
  const RunOutcome run = run_cordon(workspace, {program, "--artifacts", "out"});
  const std::filesystem::path folder = run["S.../bad"]["artifacts"];
  CHECK(folder.parent_path().parent_path() == workspace.path() / "out");
  CHECK(contains(workspace.read(folder / "stdout"), "\n50000\n"));
  CHECK(workspace.read(folder / "tmp/file") == "kept\n");
  CHECK(run["S.good"]["artifacts"].empty());
}

}  // namespace
}  // namespace cordon::testing
