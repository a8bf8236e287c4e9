// Executors behind a launcher, and what happens when they fail.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

// A launcher that tells its cases its name in NODE.
Words node_named(const std::string& name) { return {"--launcher", "env NODE=" + name}; }

TEST_CASE("through a launcher, the report is that of a local run") {
  const Workspace workspace;
  const Words options = GENERATE(Words{}, Words{"--isolate=batch"}, Words{"--sandbox"});
  const Words arguments =
      Words{scripted(workspace, numbered_names(30), "echo $WORD; [ $1 != 7 ]"), subject("plain_crash"), "-j2"} +
      options;
  workspace.script("login", "echo Welcome; exec env -i \"$@\"");
  const RunOutcome far =
      run_cordon(workspace, arguments + Words{"--launcher", CORDON_LAG " 10 ./login"}, {"WORD=hello"});
  CHECK(difference_of(far, run_cordon(workspace, arguments, {"WORD=hello"})) == "");
  CHECK(far["plain_crash"].has_frame("main"));
}

TEST_CASE("requests are sent ahead, and called back from behind a case that takes long") {
  const Workspace workspace;
  const Words options = GENERATE(Words{}, Words{"--sandbox", "--sandbox-write", "."});
  // The first case to find later requests at its executor waits until every other case has run.
  const std::string program = scripted(workspace, numbered_names(60), R"sh(
    if [ $(grep -aoE 'S[.]c[0-9]+' $SENT | sort -u | wc -l) -gt $(($(wc -l <$SENT.begun) + 3)) ] && mkdir waits 2>/dev/null
    then until [ $(wc -l <log) = 59 ]; do sleep 0.01; done; fi
    echo >>$SENT.begun; echo $1 >>log)sh");
  workspace.script("record", "export SENT=$PWD/sent$$; touch $SENT.begun; tee $SENT | \"$@\"");
  const RunOutcome run =
      run_cordon(workspace, Words{program, "-j2", "--timeout=30s", "--launcher", CORDON_LAG " 200 ./record"} + options);
  CHECK(run.status == 0);
  CHECK(exists(workspace.path() / "waits"));
  CHECK(lines_in(workspace.read("log")).size() == 60);
}

TEST_CASE("the cases of a lost or silent node move to another") {
  const int signal = GENERATE(SIGKILL, SIGSTOP);
  const std::string isolation = GENERATE("case", "batch");
  CAPTURE(signal, isolation);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const std::string program =
      scripted(workspace, numbered_names(8), "[ $1 = 5 ] || exit 0; echo $NODE >>log; " + stall_once);
  Child cordon(cordon_command(Words{program, "-j1", "--node-timeout=2s", "--isolate", isolation, "--events", "events"} +
                              node_named("a") + node_named("b")),
               workspace.path(), remains.environment());
  const pid_t script = std::stoi(news.receive());
  REQUIRE(eventually([&] {
    return std::ranges::count_if(lines_in(workspace.read("events")),
                                 [](const std::string& line) { return contains(line, "executor-started"); }) == 2;
  }));
  kill(executor_above(script), signal);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(run.status == 0);
  CHECK(run.verdicts().size() == 8);
  CHECK(run["S.c5"].attempts.empty());
  CHECK((workspace.read("log") == "a\nb\n" || workspace.read("log") == "b\na\n"));
  CHECK(contains(run.out, "its cases start over"));
}

TEST_CASE("a case that is signalled just before its executor gets no verdict from that") {
  const auto [signal, trap] =
      GENERATE(table<int, std::string>({{SIGTERM, "trap 'exit 0' TERM"}, {SIGTERM, ":"}, {SIGKILL, ":"}}));
  CAPTURE(signal, trap);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox never(workspace, "never");
  const std::string program =
      workspace.script("fails", trap + "; mkdir once && echo $$ >news && read line <never; exit 1");
  Child cordon(cordon_command(Words{program, "-j1"} + node_named("a")), workspace.path(), remains.environment());
  const pid_t script = std::stoi(news.receive());
  const pid_t executor = executor_above(script);
  kill(script, signal);
  REQUIRE(eventually([&] { return !process_info(script); }));
  kill(executor, signal);
  check_verdicts(outcome_of(workspace, cordon.wait()), {{"fails", "failed exit-code"}});
}

TEST_CASE("a launcher that loses any one message neither stalls the run nor changes its report") {
  const std::string direction = GENERATE("down", "up");
  for (int number = 1;; ++number) {
    CAPTURE(direction, number);
    const Workspace workspace;
    const std::string launcher = fmt::format(CORDON_LOSE_MESSAGE " {} {}", direction, number);
    const RunOutcome run = run_cordon(workspace, {scripted(workspace, {"a"}, "exit 1"), "-j1", "--timeout=0",
                                                  "--no-rerun-alone", "--node-timeout=2s", "--launcher", launcher});
    check_verdicts(run, {{"S.a", "failed assertion"}});
    if (exists(workspace.path() / "lost")) continue;
    CHECK(number > 3);
    break;
  }
}

TEST_CASE("a teardown's failure is not lost together with the end of the answer") {
  const Workspace workspace;
  workspace.script("passes", "true");
  workspace.write("cordon.toml", "[[program]]\npath = 'passes'\nteardown = '/bin/false'");
  const RunOutcome run = run_cordon(
      workspace, {"-j1", "--no-rerun-alone", "--node-timeout=2s", "--launcher", CORDON_LOSE_MESSAGE " up 6,8"});
  CHECK(exists(workspace.path() / "lost"));
  check_verdicts(run, {{"passes", "unresolved exit-code teardown"}});
}

TEST_CASE("the folder that an executor makes for a fixture is not swept") {
  const Workspace workspace;
  // The set-up takes its first executor down, so the next one makes the folder anew.
  write_tree(workspace, fmt::format(R"(
    sh(up "mkdir once && kill -9 $PPID; touch $TMPDIR/made" FIXTURES_SETUP f)
    sh(use "env TMPDIR=/tmp {} run --no-history /bin/true && test -e $TMPDIR/made" FIXTURES_REQUIRED f))",
                                    cordon_path()));
  const Remains remains;
  check_verdicts(run_cordon(workspace, {"--launcher", "env"}, {"TMPDIR=/tmp"}), {{"up", "passed"}, {"use", "passed"}});
}

TEST_CASE("an executor answers pings during a case that outlasts the node timeout") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(
      workspace, Words{workspace.script("slow", "echo >>log; sleep 3"), "--node-timeout=2s"} + node_named("a"));
  CHECK(run.status == 0);
  CHECK(workspace.read("log") == "\n");
}

TEST_CASE("a case that takes its executor down is tried three times, and harms no other") {
  const Remains remains;
  const Workspace workspace;
  const std::string program =
      scripted(workspace, {"a", "b", "c"}, "[ $1 = 1 ] || exit 0; echo >>log; kill -KILL $EXECUTOR; sleep 300");
  workspace.script("launch", "EXECUTOR=$$ exec \"$@\"");
  check_verdicts(run_cordon(workspace, {program, "-j1", "--launcher", "./launch"}, remains.environment()),
                 {{"S.a", "passed"}, {"S.b", "unresolved executor-lost"}, {"S.c", "passed"}});
  CHECK(workspace.read("log") == "\n\n\n");
}

TEST_CASE("with no node left the cases are unresolved, and resume finishes them elsewhere") {
  const auto [launcher, complaint] =
      GENERATE(table<std::string, std::string>({{"sh -c 'echo no route >&2; exit 255'", "status 255: no route"},
                                                {"./absent", "No such file"},
                                                {"sh -c 'sleep 300'", "stopped answering"},
                                                {"yes", "no message"},
                                                {"sh -c 'exec \"$0\" </dev/null'", "status 1"}}));
  const Remains remains;
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b"});
  const Words arguments{program, "-j2", "--node-timeout=1s", "--launcher", launcher};
  const RunOutcome lost = run_cordon(workspace, arguments, remains.environment());
  CHECK(lost.status == 1);
  check_verdicts(lost, {{"gtest_scripted", "unresolved executor-lost"}});
  INFO(lost.out);
  CHECK(contains(lost["gtest_scripted"].message, complaint));
  CHECK(remains.list() == Words{});
  check_verdicts(reported_by(workspace, {"resume", "--here"}), {{"S.a", "passed"}, {"S.b", "passed"}});
  CHECK(reported_by(workspace, {"show"}).verdicts().size() == 2);
  CHECK(run_cordon(workspace, {program, "--launcher", launcher, "--launcher", "env"}).status == 0);
}

TEST_CASE("another build on the node is refused: of the program, its script or its library") {
  const Workspace workspace;
  const std::string library = subject("answer_1/libanswer.so");
  const auto [command, stale] =
      GENERATE_COPY(table<std::string, std::string>({{subject("plain_crash"), subject("plain_crash")},
                                                     {"./script", "script"},
                                                     {"/bin/sh script", "script"},
                                                     {subject("linked_answer"), library}}));
  workspace.script("script", "false");
  workspace.script("other", "true ");
  write_tree(workspace, fmt::format("add_test(only {})", command));
  workspace.script("launch", fmt::format("mount --bind other {} && exec \"$@\"", stale));
  const RunOutcome run = run_cordon(workspace, {"--launcher", "unshare -rm ./launch"});
  CHECK(run["only"].verdict == "unresolved spawn");
  CHECK(contains(run["only"].message, stale + " has the build id"));
}

TEST_CASE("a program that an entry rebuilds is no other build") {
  const Workspace workspace;
  workspace.script("program", "true");
  write_tree(workspace, "add_test(before ./program)\nsh(build \"echo false >>program\")\nadd_test(after ./program)");
  check_verdicts(run_cordon(workspace, {"--launcher", "env"}),
                 {{"before", "passed"}, {"build", "passed"}, {"after", "failed exit-code"}});
}

TEST_CASE("a launcher that echoes does not show the environment") {
  const Workspace workspace;
  const Finished run =
      verb(workspace, {"run", "/bin/true", "--launcher", "sh -c 'timeout 0.2 cat >&2'"}, {"ZZZ=hunter2"});
  CHECK(run.status == 1);
  CHECK_FALSE(contains(run.out + run.err, "hunter2"));
}

TEST_CASE("a fixture lends its executor when there is room for no other") {
  const Workspace workspace;
  write_tree(workspace, R"(
    sh(up "touch $TMPDIR/made" FIXTURES_SETUP f)
    sh(plain true DEPENDS up)
    sh(use "test -e $TMPDIR/made" FIXTURES_REQUIRED f DEPENDS plain))");
  CHECK(run_cordon(workspace, {"--launcher", "flock -n lock"}).status == 0);
}

TEST_CASE("a fixture's user waits while the fixture's executor is lent out") {
  const Workspace workspace;
  // The disabled entry ends without an executor, so the user is due just as the loan begins.
  write_tree(workspace, R"(
    sh(up "echo $PPID >$TMPDIR/made" FIXTURES_SETUP f)
    sh(off true DEPENDS up DISABLED TRUE)
    sh(slow "sleep 0.3" DEPENDS up)
    sh(use "grep -qx $PPID $TMPDIR/made" FIXTURES_REQUIRED f DEPENDS off))");
  check_verdicts(run_cordon(workspace, {"-j2", "--launcher", "flock lock"}),
                 {{"up", "passed"}, {"off", "skipped"}, {"slow", "passed"}, {"use", "passed"}});
}

TEST_CASE("a launcher that is stopped before it greets is given up") {
  const Workspace workspace;
  workspace.script("stops", "kill -STOP $$");
  const RunOutcome run = run_cordon(workspace, {subject("plain_crash"), "-j1", "--launcher", "./stops"});
  CHECK(run.status == 1);
  CHECK(contains(run.out + run.err, "was stopped by a signal"));
}

TEST_CASE("a set-up that runs again finds an empty folder, and only its last attempt counts") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  write_tree(workspace, R"(
    sh(up "! mkdir tried && mkdir $TMPDIR/db" FIXTURES_SETUP f)
    sh(use ")" + stall_once +
                            R"(; test -d $TMPDIR/db" FIXTURES_REQUIRED f))");
  Child cordon(cordon_command({"--retries=1", "--launcher", "env"}), workspace.path());
  kill(executor_above(std::stoi(news.receive())), SIGKILL);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(run["use"].verdict == "passed");
  CHECK(run["use"].attempts.empty());
}

TEST_CASE("a fixture stays on one executor, and is set up again when that is lost") {
  const bool can_set_up_twice = GENERATE(true, false);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  write_tree(workspace, fmt::format(R"(
    sh(up "mkdir {} once && echo $NODE >$TMPDIR/node; sleep 300 & echo $! >$TMPDIR/server; test -e $TMPDIR/node" FIXTURES_SETUP f)
    set(check "grep -qx $NODE $TMPDIR/node && kill -0 $(cat $TMPDIR/server); ")
    sh(early "${{check}}" FIXTURES_REQUIRED f)
    sh(late "{}; ${{check}}" FIXTURES_REQUIRED f DEPENDS early)
    sh(other true))",
                                    can_set_up_twice ? "-p" : "", stall_once));
  // Each executor has a TMPDIR of its own, as on another machine.
  workspace.script("launch", "mount -t tmpfs node $TMPDIR && NODE=$$ exec \"$@\"");
  Child cordon(cordon_command({"-j2", "--launcher", "unshare -rm ./launch"}), workspace.path(), remains.environment());
  kill(executor_above(std::stoi(news.receive())), SIGKILL);
  check_verdicts(outcome_of(workspace, cordon.wait()),
                 {{"up", "passed"},
                  {"early", "passed"},
                  {"late", can_set_up_twice ? "passed" : "unresolved executor-lost"},
                  {"other", "passed"}});
  CHECK(remains.list() == Words{});
}

TEST_CASE("artifacts and Ctrl-C cross a launcher") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const std::string program =
      scripted(workspace, {"a", "b", "c"}, "echo $1 >$TMPDIR/left; [ $1 != 0 ] || exit 1; " + stall_once);
  workspace.script("launch", "mount -t tmpfs node $TMPDIR && exec \"$@\"");
  Child cordon(
      cordon_command({program, "-j1", "--artifacts", "kept", "--launcher", CORDON_LAG " 20 unshare -rm ./launch"}),
      workspace.path(), remains.environment());
  news.receive();
  kill(-cordon.pid(), SIGINT);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(run.status == 128 + SIGINT);
  check_verdicts(run,
                 {{"S.a", "failed assertion"}, {"S.b", "unresolved cancelled test"}, {"S.c", "blocked cancelled"}});
  CHECK(read_file(run["S.a"]["artifacts"] + "/tmp/left") == "0\n");
  CHECK(remains.list() == Words{});
}

TEST_CASE("--ssh tells a host from its slots") {
  const auto [given, host, slots] =
      GENERATE(table<std::string, std::string, int>({{"box", "box", 3},
                                                     {"me@box:2", "me@box", 2},
                                                     {"::1", "::1", 3},
                                                     {"[::1]:2", "::1", 2},
                                                     {"ssh://box:22", "ssh://box:22", 3},
                                                     {"ssh://[::1]:22:2", "ssh://[::1]:22", 2}}));
  const Workspace workspace;
  workspace.script("bin/ssh", "shift 3; echo \"$1\" >host; exec sh -c \"$2\"");
  const Words path{fmt::format("PATH={}/bin:/usr/bin:/bin", workspace.path().string())};
  const Finished run = verb(workspace, {"run", "/bin/true", "-j3", "--ssh", given, "--events", "-"}, path);
  CHECK(run.status == 0);
  CHECK(workspace.read("host") == host + "\n");
  CHECK(contains(run.out, fmt::format("\"slots\":{}", slots)));
  for (const char* const wrong :
       {"--ssh=-oProxyCommand=x", "--ssh=box:0", "--ssh=box:many", "--ssh=:2", "--slurm=0", "--launcher= "}) {
    CHECK(verb(workspace, {"run", "/bin/true", wrong}, path).status == 2);
  }
}

}  // namespace
}  // namespace cordon::testing
