// Timeouts, signals, and the loss of any of cordon's own processes.
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "protocol/codec.hpp"
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

using namespace std::chrono_literals;

// A run of the cases S.a, S.b and S.c in one slot, caught while S.b waits for a line in `go`.
struct CaughtRun {
  explicit CaughtRun(const Words& options = {}, const std::string& preparation = "")
      : cordon(cordon_command(Words{scripted(workspace, {"a", "b", "c"},
                                             "[ $1 = 1 ] || exit 0\n" + preparation +
                                                 "\necho $$ >news\nuntil read word <go; do :; done"),
                                    "-j1"} +
                              options),
               workspace.path(), remains.environment()),
        script(std::stoi(news.receive())) {}

  [[nodiscard]] pid_t executor() const {
    pid_t process = script;
    while (process_info(process).value().parent != cordon.pid()) process = process_info(process).value().parent;
    return process;
  }

  RunOutcome finish() {
    RunOutcome run = outcome_of(workspace, cordon.wait());
    CHECK(remains.list() == Words{});
    return run;
  }

  Remains remains;
  Workspace workspace;
  Mailbox news{workspace, "news"};
  Mailbox go{workspace, "go"};
  Child cordon;
  pid_t script;
};

TEST_CASE("a timeout sends SIGTERM to the whole tree, and SIGKILL after the grace period") {
  const Remains remains;
  const Workspace workspace;
  const std::string program = scripted(workspace, {"hangs", "passes"}, R"sh(
    [ $1 = 0 ] || exit 0
    setsid sh -c 'trap "echo tidied >tidy; exit" TERM; sleep 300 & wait' &
    trap '' TERM
    (setsid sleep 301 &)
    sleep 302)sh");
  const RunOutcome run =
      run_cordon(workspace, {program, "-j1", "--timeout", "1s", "--grace", "0.5s"}, remains.environment());
  check_verdicts(run, {{"S.hangs", "unresolved timeout test"}, {"S.passes", "passed"}});
  CHECK(run["S.hangs"].has_frame("TestBody"));
  CHECK(contains(run["S.hangs"]["stacks"], "sleep 301"));
  CHECK(workspace.read("tidy") == "tidied\n");
  CHECK(remains.list() == Words{});
}

TEST_CASE("processes that a case leaves are killed, and named under that case alone") {
  const std::string launch = GENERATE("auto", "exec");
  const Remains remains;
  const Workspace workspace;
  const std::string program = scripted(workspace, {"leaves", "looks"}, R"sh(
    if [ $1 = 1 ]; then [ ! -e /proc/$(cat daemon) ]; exit; fi
    setsid sleep 300 &
    echo $! >daemon
    until [ "$(tr '\0' ' ' </proc/$!/cmdline)" = 'sleep 300 ' ]; do :; done)sh");
  const RunOutcome run = run_cordon(workspace, {program, "-j1", "--launch", launch}, remains.environment());
  check_verdicts(run, {{"S.leaves", "passed"}, {"S.looks", "passed"}});
  CHECK(run["S.leaves"].leaked == Words{"sleep 300"});
  CHECK(run["S.looks"].leaked == Words{});
  CHECK(contains(run.out + run.err, "sleep 300"));
  CHECK(remains.list() == Words{});
}

TEST_CASE("a signal cancels the run, which cleans up and still writes its reports") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  CaughtRun caught({"--junit", "junit.xml"});
  kill(caught.cordon.pid(), signal);
  const RunOutcome run = caught.finish();
  CHECK(run.status == 128 + signal);
  check_verdicts(run, {{"S.a", "passed"}, {"S.b", "unresolved cancelled test"}, {"S.c", "blocked cancelled"}});
  CHECK(caught.workspace.execute({"xmllint", "--noout", "junit.xml"}).status == 0);
}

TEST_CASE("a second Ctrl-C does not wait for the grace period") {
  CaughtRun caught({"--grace", "1h"}, "trap 'echo ignored >news' INT");
  kill(caught.cordon.pid(), SIGINT);
  CHECK(caught.news.receive() == "ignored");
  kill(caught.cordon.pid(), SIGINT);
  REQUIRE(eventually([&] { return process_info(caught.cordon.pid()).value().has_ended(); }));
  const RunOutcome run = caught.finish();
  CHECK(run.status == 128 + SIGINT);
  CHECK(run["S.b"]["cause"] == "cancelled");
}

TEST_CASE("Ctrl-Z stops the cases and their deadlines") {
  CaughtRun caught({"--timeout", "2s"});
  kill(caught.cordon.pid(), SIGTSTP);
  int status = 0;
  waitpid(caught.cordon.pid(), &status, WUNTRACED);
  REQUIRE(WIFSTOPPED(status));
  // A traced process has a letter of its own for that.
  const auto is_stopped = [&] { return std::toupper(process_info(caught.script).value().state) == 'T'; };
  REQUIRE(eventually(is_stopped));
  std::this_thread::sleep_for(2100ms);  // the deadline must pass
  kill(caught.cordon.pid(), SIGCONT);
  REQUIRE(eventually([&] { return !is_stopped(); }));
  caught.go.send("on");
  check_verdicts(caught.finish(), {{"S.a", "passed"}, {"S.b", "passed"}, {"S.c", "passed"}});
}

TEST_CASE("a killed or stopped executor costs one case, and is replaced") {
  const int signal = GENERATE(SIGKILL, SIGTERM, SIGSTOP);
  CAPTURE(signal);
  CaughtRun caught({}, "touch $TMPDIR/litter; setsid sleep 300 &");
  kill(caught.executor(), signal);
  check_verdicts(caught.finish(), {{"S.a", "passed"}, {"S.b", "unresolved executor-lost"}, {"S.c", "passed"}});
}

TEST_CASE("neither a case nor its children outlive a controller and an executor that are killed together") {
  CaughtRun caught({"--attach", GENERATE("start", "late")});
  const pid_t executor = caught.executor();
  const std::vector<ProcessInfo> before = descendants();
  // Stopped first, so that neither can clean up after the other.
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const pid_t process : {caught.cordon.pid(), executor}) kill(process, signal);
  }
  std::size_t checked_count = 0;
  for (const ProcessInfo& process : before) {
    ++checked_count;
    CHECK(eventually([&] { return process_info(process.pid).value_or(ProcessInfo{.state = 'Z'}).has_ended(); }));
  }
  CHECK(checked_count >= 5);  // with the fork server, the case and its script
}

TEST_CASE("a case goes on when its fork server is killed") {
  CaughtRun caught({"--attach", GENERATE("start", "late")});
  pid_t server = caught.script;
  while (process_info(server).value().parent != caught.executor()) server = process_info(server).value().parent;
  kill(server, SIGKILL);
  caught.go.send("on");
  check_verdicts(caught.finish(), {{"S.a", "passed"}, {"S.b", "passed"}, {"S.c", "passed"}});
}

TEST_CASE("a case that kills its own process group, and so its fork server, gets no second chance") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "c"}, "if [ $1 = 1 ] && mkdir once; then kill -9 0; fi");
  const RunOutcome run = run_cordon(workspace, {program, "-j1"});
  CHECK(run["S.b"].status == "unresolved");
}

TEST_CASE("a fork server that is stopped between two cases is replaced") {
  CaughtRun caught({"--timeout", "30s"});
  const pid_t executor = caught.executor();
  pid_t server = caught.script;
  while (process_info(server).value().parent != executor) server = process_info(server).value().parent;
  // With the controller stopped, the next case is not sent before the server has reported this one.
  kill(caught.cordon.pid(), SIGSTOP);
  caught.go.send("on");
  const std::string waits_in = fmt::format("/proc/{}/syscall", server);
  REQUIRE(eventually([&] { return read_file(waits_in).value().starts_with(fmt::format("{} ", SYS_read)); }));
  kill(server, SIGSTOP);
  kill(caught.cordon.pid(), SIGCONT);
  check_verdicts(caught.finish(), {{"S.a", "passed"}, {"S.b", "passed"}, {"S.c", "passed"}});
}

TEST_CASE("a babbling executor costs one case, and is replaced") {
  const auto encoded = [](const Report& report) {
    std::string bytes;
    encode(report, bytes);
    return bytes;
  };
  const Words babble{"Welcome!\n", encoded(Answered{}), encoded(Hello{}), encoded(CaseEnded{7, Outcome::passed})};
  const std::size_t which = GENERATE(0U, 1U, 2U, 3U);
  CAPTURE(which);
  CaughtRun caught;
  std::ofstream(fmt::format("/proc/{}/fd/1", caught.executor())) << babble[which];
  check_verdicts(caught.finish(), {{"S.a", "passed"}, {"S.b", "unresolved protocol"}, {"S.c", "passed"}});
}

TEST_CASE("a case that kills or stops its parent, or kills its group, harms no other") {
  const std::string launch = GENERATE("auto", "exec");
  const std::string deed = GENERATE("kill -KILL $parent", "kill -TERM $parent", "kill -KILL 0", "kill -STOP $parent");
  // A stopped executor, which takes seconds to notice, is tested above.
  if (launch == "exec" && contains(deed, "STOP")) return;
  CAPTURE(launch, deed);
  const Remains remains;
  const Workspace workspace;
  const std::string program =
      scripted(workspace, {"a", "b", "c"},
               "[ $1 = 1 ] || exit 0; parent=$(cut -d' ' -f4 /proc/$PPID/stat); " + deed + "; exit 1");
  const RunOutcome run = run_cordon(workspace, {program, "-j1", "--launch", launch}, remains.environment());
  CHECK(run.status == 1);
  CHECK(run["S.a"].verdict == "passed");
  CHECK(run["S.b"].status != "passed");
  CHECK(run["S.c"].verdict == "passed");
  CHECK(remains.list() == Words{});
}

TEST_CASE("nothing outlives a killed controller") {
  const bool executor_is_stopped = GENERATE(false, true);
  CaughtRun caught({}, "touch $TMPDIR/litter; trap '' TERM HUP; setsid sleep 300 &");
  if (executor_is_stopped) kill(caught.executor(), SIGSTOP);
  kill(caught.cordon.pid(), SIGKILL);
  caught.cordon.wait();
  eventually([&] { return caught.remains.list().empty(); });
  CHECK(caught.remains.list() == Words{});
}

TEST_CASE("each side refuses another version of the protocol") {
  namespace fs = std::filesystem;
  const Workspace workspace;
  const fs::path executor = "libexec/cordon/cordon-executor";
  const Hello stranger{protocol_version + 1};
  std::string greeting;

  SECTION("the controller") {
    encode(Report(stranger), greeting);
    workspace.write("greeting", greeting);
    workspace.script(executor, "cat greeting -");
    fs::create_directory(workspace.path() / "bin");
    fs::copy_file(cordon_path(), workspace.path() / "bin/cordon");
    const fs::path bundled = "libexec/cordon/lib";
    fs::create_directory_symlink(fs::path(cordon_path()).parent_path() / ".." / bundled, workspace.path() / bundled);
    const Finished run = workspace.execute({"bin/cordon", "run", subject("gtest_mains")});
    CHECK(run.status == 70);
    CHECK(contains(run.err, fmt::format("protocol version {}", stranger.version)));
  }
  SECTION("the executor") {
    encode(Request(stranger), greeting);
    workspace.write("greeting", greeting);
    const Finished run = workspace.execute(
        {"sh", "-c", "\"$0\" <greeting", fs::path(cordon_path()).parent_path().parent_path() / executor});
    CHECK(run.status == 70);
    CHECK(contains(run.err, "protocol version"));
  }
}

TEST_CASE("with no room for another executor, the run goes on with fewer") {
  const Workspace workspace;
  Words command{"/bin/sh", "-c", "ulimit -n 64 && exec \"$@\"", "sh"};
  Words arguments{"-j40"};
  for (int number = 0; number < 40; ++number)
    workspace.script(arguments.emplace_back(fmt::format("t{}", number)), "true");
  for (const std::string& word : cordon_command(arguments)) command.push_back(word);
  const RunOutcome run = outcome_of(workspace, workspace.execute(command));
  CHECK(run.status == 0);
  CHECK(run.verdicts().size() == 40);
  CHECK(contains(run.out, "no room for another executor"));
}

TEST_CASE("a reader that pauses holds up no case and no signal, and misses nothing") {
  const Words stream = GENERATE(Words{}, Words{"--events", "-"});
  const bool is_signalled = GENERATE(true, false);
  CAPTURE(stream, is_signalled);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox unread(workspace, "unread");
  workspace.script("loud", std::string("seq 30000; echo printed >news; ") + (is_signalled ? "sleep 300" : ""));
  Child cordon(Words{"/bin/sh", "-c", "exec \"$@\" >unread", "sh"} + cordon_command(Words{"loud", "--live"} + stream),
               workspace.path(), remains.environment());
  REQUIRE(news.receive() == "printed");
  if (is_signalled) kill(cordon.pid(), SIGTERM);
  REQUIRE(eventually([&] { return exists(workspace.path() / "report.json"); }));
  std::string text;
  for (std::string line; !is_signalled && !contains(line, stream.empty() ? "1 passed in" : "run-finished");) {
    line = unread.receive();
    text += line + "\n";
  }
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(run.status == (is_signalled ? 128 + SIGTERM : 0));
  if (is_signalled || !stream.empty()) return;
  std::string expected;
  for (int number = 1; number <= 30'000; ++number) expected += fmt::format("loud | {}\n", number);
  CHECK(contains(text, expected));
}

TEST_CASE("one reader can take two reports from pipes, one after the other") {
  const Workspace workspace;
  workspace.script("loud", "seq 30000; exit 1");
  const std::string script =
      "mkfifo one two; \"$0\" run loud --json one --junit two & exec 3<one 4<two; "
      "timeout 30 cat <&3 >json && cat <&4 >junit || kill -9 $!; wait";
  workspace.execute({"/bin/sh", "-c", script, cordon_path()});
  CHECK(contains(workspace.read("json"), "30000"));
  CHECK(contains(workspace.read("junit"), "</testsuites>"));
}

TEST_CASE("a console that cannot be written is an error, and the reports are still written") {
  const Workspace workspace;
  workspace.script("passes", "true");
  const RunOutcome run = outcome_of(
      workspace,
      workspace.execute(Words{"/bin/sh", "-c", "exec \"$@\" >/dev/full", "sh"} + cordon_command({"passes"})));
  CHECK(run.status == 70);
  CHECK(contains(run.err, "writing to the console: No space left on device"));
  CHECK(run["passes"].verdict == "passed");
}

}  // namespace
}  // namespace cordon::testing
