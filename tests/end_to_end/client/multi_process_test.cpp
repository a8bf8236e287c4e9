// Each call and each mistake of multi-process tests, from scripts and from C++.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

Words with_cordon_on_path() {
  return {fmt::format("PATH={}:{}", std::filesystem::path(cordon_path()).parent_path().string(), getenv("PATH"))};
}

struct Scene {
  std::string name;
  std::string script;
  std::string verdict;
  std::string says;  // in the message
};

// A scene that waited for its timeout would show that as its cause.
RunOutcome play(const std::vector<Scene>& scenes, const std::string& shell = "/bin/sh", const Words& options = {}) {
  const Workspace workspace;
  Words arguments = Words{"-j2", "--no-rerun-alone"} + (options.empty() ? Words{"--timeout", "60s"} : options);
  for (const Scene& scene : scenes) {
    arguments.push_back(workspace.write(scene.name, fmt::format("#!{}\n{}\n", shell, scene.script)));
    permissions(workspace.path() / scene.name, std::filesystem::perms::owner_all);
  }
  RunOutcome run = run_cordon(workspace, arguments, with_cordon_on_path());
  for (const Scene& scene : scenes) {
    const ReportedCase& one = run[scene.name];
    INFO(shell << " " << scene.name << ": " << one.message << "\n" << one.err);
    CHECK(one.verdict == scene.verdict);
    CHECK(contains(one.message, scene.says));
  }
  return run;
}

TEST_CASE("identify, fail and done") {
  const RunOutcome run = play({
      {"done", "cordon tell identify solo; cordon tell done", "passed"},
      {"fail", "cordon tell identify solo; cordon tell fail --no good; echo went on; cordon tell done",
       "failed assertion", "): --no good"},
      {"fail-after-done", "cordon tell done; cordon tell fail late", "failed assertion", "late"},
      {"no-done", "cordon tell identify solo", "unresolved no-done", "solo (process"},
      {"killed", "cordon tell identify solo; kill -KILL $$", "unresolved no-done", "without done: SIGKILL"},
      {"peer-leaves", "(cordon tell identify server; exit 4) & cordon tell get never", "unresolved no-done",
       "server (process"},
      {"peer-outlasts",
       "(cordon tell put here 1; cordon tell get go; sleep 0.1; cordon tell fail late; cordon tell done) &\n"
       "cordon tell get here; cordon tell put go 1; cordon tell done",
       "failed assertion", "late"},
      {"exit-code", "cordon tell done; exit 3", "failed exit-code", "status 3"},
  });
  CHECK(run["fail"].out == "went on\n");
}

TEST_CASE("reported results are cases, and a failed one fails the test") {
  const RunOutcome run = play({
      {"good", "cordon tell report-result a 0.25 0; cordon tell report-result a 1s false fine; cordon tell done",
       "passed"},
      {"bad", "cordon tell report-result b 2 1 it broke; cordon tell done", "failed assertion", "b failed: it broke"},
  });
  CHECK(run["a"]["seconds"] == "0.25");
  CHECK(run["a #2"].verdict == "passed");
  CHECK(run["b"].verdict == "failed assertion");
  CHECK(run["b"].message == "it broke");
  CHECK(run.status == 1);
}

TEST_CASE("in a TAP script, calls speak of the file") {
  const RunOutcome run = play({
      {"fails.t", "echo 1..1; cordon tell fail no; cordon tell done; echo ok", "failed assertion"},
      {"deserts.t", "echo 1..1; cordon tell identify solo; echo ok", "unresolved no-done"},
      {"promises.t", "echo 1..1; echo ok; cordon tell report-result a 0 0; cordon tell will-terminate 60; kill $$",
       "passed"},
  });
  CHECK(run["promises.t/a"].verdict == "passed");
}

TEST_CASE("teardown ends the whole test") {
  const RunOutcome run = play(
      {
          {"stops-others", "sleep 600 & cordon tell teardown; wait $!", "passed"},
          {"stops-main", "cordon tell done; (cordon tell teardown; true) & sleep 600", "passed"},
          {"stops-stubborn", "trap '' TERM; sleep 600 & cordon tell teardown; sleep 600", "passed"},
          {"still-connected",
           "(cordon tell identify idler; cordon tell put here 1; sleep 600) & cordon tell get here; cordon tell "
           "teardown",
           "failed assertion", "idler (process"},
          {"after-promises",
           "(cordon tell will-terminate 60; cordon tell put here 1; cordon tell get go; echo left) &\n"
           "cordon tell get here >/dev/null; cordon tell teardown; cordon tell put go 1",
           "passed"},
          {"exit-code", "cordon tell teardown; exit 3", "failed exit-code"},
      },
      "/bin/sh", {"--timeout", "60s", "--grace", "1s"});
  CHECK(run["stops-others"].leaked.empty());
  CHECK(contains(run["after-promises"].out, "left"));
}

TEST_CASE("will_terminate") {
  play({
      {"signal", "cordon tell will-terminate 60; kill -SEGV $$", "passed"},
      {"status", "cordon tell will-terminate 1m; exit 5", "passed"},
      {"peer",
       "(cordon tell will-terminate 60; cordon tell put here 1; exec sleep 600) &\n"
       "cordon tell get here; kill -KILL $!; cordon tell done",
       "passed"},
      {"failed-first", "cordon tell fail no; cordon tell will-terminate 60; kill $$", "failed assertion"},
      {"outlives", "cordon tell will-terminate 0.05; sleep 600", "failed assertion", "longer than the 0.05 s"},
      {"peer-outlives", "(cordon tell will-terminate 0.05; sleep 600) & cordon tell get never", "failed assertion",
       "lived longer"},
      {"then-done", "cordon tell will-terminate 60; cordon tell done", "unresolved protocol", "done after"},
      {"then-teardown", "cordon tell will-terminate 60; cordon tell teardown", "unresolved protocol", "teardown after"},
      {"twice", "cordon tell will-terminate 60; cordon tell will-terminate 60", "unresolved protocol", "second time"},
      {"negative", "cordon tell will-terminate -1", "unresolved protocol", "negative"},
  });
}

TEST_CASE("test points") {
  const std::string one = "cordon tell set-test-point-count 1; ";
  const std::string point = "cordon tell pass-test-point; ";
  const std::string done = "cordon tell done";
  play({
      {"exact", one + point + done, "passed"},
      {"none", "cordon tell set-test-point-count 0; " + done, "passed"},
      {"too-few", one + done, "failed test-points", "passed 0 of 1"},
      {"too-many", one + point + point + done, "failed test-points", "passed 2 of 1"},
      {"per-connection", one + "(" + one + point + point + done + "); " + done, "failed test-points"},
      {"promised", one + "cordon tell will-terminate 60; kill $$", "failed test-points"},
      {"second-count", one + one + done, "unresolved protocol", "second time"},
      {"negative", "cordon tell set-test-point-count -1; " + done, "unresolved protocol", "negative"},
      {"point-first", point + done, "unresolved protocol", "before setting"},
  });
}

TEST_CASE("put and get, wherever a shell calls them") {
  const RunOutcome run = play(
      {
          {"order",
           "for v in 1 '' -n; do cordon tell put k \"$v\"; done; cordon tell put other 9\n"
           "for v in 1 2 3; do cordon tell get k; done; cordon tell done",
           "passed"},
          {"restart", "(cordon tell put k kept; cordon tell done); (cordon tell get k; cordon tell done)", "passed"},
          {"substitutions",
           "for v in a b c d; do cordon tell put k $v; done; take() { cordon tell get k; true; }\n"
           "echo $(cordon tell get k) $(cordon tell get k | cat) $(echo $(take)) $(timeout 60 cordon tell get k)\n"
           "cordon tell done",
           "passed"},
          {"pipeline", "{ cordon tell identify left; true; } | cat; cordon tell done", "unresolved no-done", "left"},
          {"gives-up", "timeout 0.2 cordon tell get k; cordon tell put k v; cordon tell get k; cordon tell done",
           "passed"},
      },
      GENERATE("/bin/sh", "/bin/bash"));
  CHECK(run["order"].out == "1\n\n-n\n");
  CHECK(run["restart"].out == "kept\n");
  CHECK(run["substitutions"].out == "a b c d\n");
  CHECK(run["gives-up"].out == "v\n");
}

TEST_CASE("a timeout names the keys, and no value comes from another test") {
  play({{"gives", "cordon tell put port 1; cordon tell done", "passed"},
        {"gives-too", "cordon tell put port 1; cordon tell done", "passed"},
        {"waits", "cordon tell identify client; cordon tell get port", "unresolved timeout",
         "waits for the key 'port'"}},
       "/bin/sh", {"--timeout", "4s"});
}

TEST_CASE("a mistaken cordon tell is an error, even where the script goes on") {
  play({{"verb", "cordon tell fial x; true", "unresolved protocol", "no verb 'fial'"},
        {"words", "cordon tell put k; true", "unresolved protocol", "put KEY VALUE"},
        {"number", "cordon tell set-test-point-count two; true", "unresolved protocol", "'two'"},
        {"removes-socket", "rm \"$CORDON_SOCKET\"", "passed"},
        {"later", "cordon tell done", "passed"},
        {"later-too", "cordon tell done", "passed"}});
  const Finished outside = Workspace().execute({cordon_path(), "tell", "done"}, {"CORDON_SOCKET"});
  CHECK(outside.status == 2);
  CHECK(contains(outside.err, "only inside a test"));
}

TEST_CASE("cordon.toml starts several commands together, and stage commands share their queues") {
  const Workspace workspace;
  workspace.write("cordon.toml", fmt::format(R"(
    timeout = "60s"
    [[program]]
    name = "pair"
    setup = "cordon tell put a 1; cordon tell done"
    commands = ["cordon tell put b $(cordon tell get a); cordon tell done",
                ["sh", "-c", "sleep 0.1; cordon tell put c $(cordon tell get b); cordon tell done"]]
    teardown = "cordon tell get c; cordon tell done"
    [[program]]
    name = "server"
    commands = ["sleep 600", "sleep 600", "cordon tell teardown"]
    [[program]]
    name = "promised"
    commands = ["true", "cordon tell will-terminate 60; kill -KILL $$"]
    [[program]]
    name = "status"
    commands = ["cordon tell get never", "exit 3"]
    [[program]]
    name = "first-fails"
    commands = ["exit 3", "cordon tell get never"]
    [[program]]
    name = "deserts"
    commands = ["sleep 600", "cordon tell identify second"]
    [[program]]
    name = "missing"
    commands = ["sleep 600", ["./absent"]]
    [[program]]
    name = "crashes"
    commands = ["sleep 600", ["{}"]]
  )",
                                             subject("plain_crash")));
  const RunOutcome run = run_cordon(workspace, {"--no-rerun-alone"}, with_cordon_on_path());
  check_verdicts(run, {{"pair", "passed"},
                       {"server", "passed"},
                       {"promised", "passed"},
                       {"status", "failed exit-code"},
                       {"first-fails", "failed exit-code"},
                       {"deserts", "unresolved no-done"},
                       {"missing", "unresolved spawn"},
                       {"crashes", "unresolved crash"}});
  CHECK(run["pair"].out == "1\n");
  CHECK(contains(run["status"].message, "exit 3"));
  CHECK(run["crashes"].has_frame("main"));

  for (const char* const mistake : {"commands = ['true']", "name = 'x'\ncommands = []", "name = 'x'\ncommands = [[]]",
                                    "name = 'x'\ncommands = [1]", "name = 'x'\npath = 'y'\ncommands = ['true']"}) {
    workspace.write("cordon.toml", fmt::format("[[program]]\n{}\n", mistake));
    CAPTURE(mistake);
    CHECK(run_cordon(workspace, {}).status == 2);
  }
}

TEST_CASE("GoogleTest cases call through the library, in a process each or in batches") {
  const Words route = GENERATE(Words{}, Words{"--launch", "exec"}, Words{"--isolate", "batch"});
  CAPTURE(route);
  const RunOutcome run = run_cordon(
      Words{subject("client_gtest"), "-j1", "--timeout", "60s", "-k", "not Hasty.* and not *CutShort"} + route);
  check_verdicts(run, {{"Good.PassesLargeValues", "passed"},
                       {"Good.CallsFromThreads", "passed"},
                       {"Good.TearsDown", "passed"},
                       {"Good.ClosesItsDescriptors", "passed"},
                       {"Queue.Leaves", "passed"},
                       {"Queue.Finds", "passed"},
                       {"Promise.IsKept", "passed"},
                       {"Promise.IsKeptAfterFailure", "failed assertion"},
                       {"Bad.FailsInChild", "failed assertion"},
                       {"Bad.MissesPoint", "failed test-points"},
                       {"Bad.ReportsResults", "failed assertion"},
                       {"Bad.ReportsResults/first", "passed"},
                       {"Bad.ReportsResults/second", "failed assertion"},
                       {"Bad.PeerCrashes", "unresolved no-done test"},
                       {"Bad.ObservedChildCrashes", "unresolved crash"},
                       {"Bad.PutsTooMuch", "unresolved protocol test"},
                       {"Wire.Garbage", "unresolved protocol test"},
                       {"Wire.Oversized", "unresolved protocol test"},
                       {"Wire.Malformed", "unresolved protocol test"},
                       {"Wire.Silent", "passed"},
                       {"Check.Fails", "failed assertion"},
                       {"Check.Skips", "skipped"}});
  CHECK(contains(run["Bad.PeerCrashes"].message, "server (process"));
  CHECK(contains(run["Bad.PeerCrashes"].message, "SIGSEGV"));
  CHECK(run["Bad.PeerCrashes"].has_frame("store_at_zero"));
  CHECK(run["Bad.ObservedChildCrashes"].has_frame("store_at_zero"));
  CHECK(contains(run["Wire.Oversized"].message, "past the limit"));
}

TEST_CASE("bytes that are no call count even when their sender does not wait") {
  const RunOutcome run = run_cordon({subject("client_gtest"), "-j1", "-k", "Hasty.* or *CutShort or Check.Skips"});
  for (const char* const name : {"Hasty.Garbage", "Hasty.CutShort", "Wire.CutShort"})
    CHECK(run[name]["cause"] == "protocol");
  CHECK(run["Check.Skips"].verdict == "skipped");
}

TEST_CASE("the calls work with no cordon around, and their failures reach the exit status") {
  const auto alone = [](const std::string& filter) {
    return Workspace().execute({subject("client_gtest"), "--gtest_filter=" + filter}, {"CORDON_SOCKET"});
  };
  CHECK(alone("Good.*").status == 0);
  for (const auto& [filter, words] : {std::pair{"Bad.FailsInChild", "the child disagrees"},
                                      {"Bad.MissesPoint", "1 of 2 test points"},
                                      {"Check.Fails", "right: 2"},
                                      {"Bad.PeerCrashes", "ended without done"},
                                      {"Bad.PutsTooMuch", "past the limit"}}) {
    const Finished finished = alone(filter);
    CAPTURE(filter, finished.err);
    CHECK(finished.status == 1);
    CHECK(contains(finished.err, words));
  }
}

}  // namespace
}  // namespace cordon::testing
