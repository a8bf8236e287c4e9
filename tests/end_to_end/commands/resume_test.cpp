// cordon resume, after each way in which a run can be cut short.
#include <random>

#include "support/runs.hpp"

namespace cordon::testing {
namespace {

// Of the cases S.c0 to S.c5, the second fails, the third crashes and the fourth stalls once.
std::string mixed_cases(const Workspace& workspace) {
  // The signal comes once the case waits for its script, so that the stack is always the same.
  const std::string crash =
      "grep -q gtest /proc/$PPID/comm || exit; until grep -q 'State:.S' /proc/$PPID/status; do :; done; kill -SEGV "
      "$PPID";
  return scripted(
      workspace, numbered_names(6),
      "echo $1 >>log; echo $API_TOKEN; case $1 in 1) exit 1;; 2) " + crash + ";; 3) " + stall_once + ";; esac");
}

TEST_CASE("a resumed run keeps what was recorded, and ends as an uninterrupted one would") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGKILL);
  CAPTURE(signal);
  const Workspace workspace;
  const Words secret{"API_TOKEN=hunter2hunter2"};
  const std::string program =
      scripted(workspace, numbered_names(6),
               "echo $1 >>log; echo $API_TOKEN; case $1 in 1) exit 1;; 3) " + stall_once + ";; esac");
  interrupt_run(workspace, {"run", program, "-j1", "--junit", "junit.xml", "--no-rerun-alone"}, signal, secret);
  const RunOutcome resumed = reported_by(workspace, {"resume"}, secret);
  CHECK(workspace.read("log") == "0\n1\n2\n3\n3\n4\n5\n");
  CHECK(contains(workspace.read("junit.xml"), "S.c5"));

  CHECK(difference_of(reported_by(workspace, {"resume"}, secret), resumed) == "");
  CHECK(lines_in(workspace.read("log")).size() == 7);
  CHECK(reported_by(workspace, {"show"}).verdicts() == resumed.verdicts());
  CHECK(verb(workspace, {"show", "--run", "2"}).status == 2);
  CHECK(reported_by(workspace, {"run", program, "--failed"}).verdicts() == Verdicts{{"S.c1", resumed["S.c1"].verdict}});
  CHECK(difference_of(run_cordon(workspace, {program, "--no-history"}, secret), resumed) == "");
}

TEST_CASE("a restored fault keeps its bucket and its diagnosis") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Workspace workspace;
  const std::string crashes = workspace.script("crashes", "kill -BUS $$");
  const std::string stalls = workspace.script("stalls", stall_once);
  interrupt_run(workspace, {"run", crashes, stalls, "-j1", "--no-rerun-alone"}, signal);
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  CHECK(resumed["crashes"]["bucket"] == run_cordon(workspace, {crashes, "--no-history"})["crashes"]["bucket"]);
  CHECK(contains(resumed.out, ": bus error"));
}

TEST_CASE("a run can be interrupted and resumed again and again") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Workspace workspace;
  const std::string program = mixed_cases(workspace);
  const std::string later = workspace.script("later", "echo later >>log");
  interrupt_run(workspace, {"run", program, later, "-j1", "--retries", "1", "--no-rerun-alone"}, signal);
  std::filesystem::remove(workspace.path() / "stalled");
  interrupt_run(workspace, {"resume"}, signal);
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  const Words log = lines_in(workspace.read("log"));
  CHECK(std::multiset(log.begin(), log.end()) ==
        std::multiset<std::string>{"0", "1", "1", "2", "2", "3", "3", "3", "4", "5", "later"});
  CHECK(difference_of(run_cordon(workspace, {program, later, "--retries", "1"}), resumed) == "");
}

TEST_CASE("cases that need one process start over together, and a finished program does not") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Workspace workspace;
  Words arguments{"-j1", "--no-rerun-alone"};
  std::string log;
  SECTION("a whole program") {
    arguments = arguments + Words{scripted(workspace, {"a", "b"}, "echo $1 >>log; [ $1 = 0 ] || " + stall_once),
                                  "--isolate=program"};
    log = "0\n1\n0\n1\n";
  }
  SECTION("TAP") {
    arguments =
        arguments +
        Words{workspace.script("a.t", "echo a >>log; echo 1..2; echo ok 1 - x; echo not ok 2 - y"),
              workspace.script("b.t", "echo b >>log; echo 1..2; echo ok 1 - v; " + stall_once + "; echo ok 2 - w"),
              "--framework=tap"};
    log = "a\nb\nb\n";
  }
  SECTION("the attempts of a case") {
    arguments =
        arguments + Words{workspace.script("twice", "[ ! -e log ] || " + stall_once + "; echo x >>log"), "--repeat=3"};
    log = "x\nx\nx\nx\n";
  }
  SECTION("a batch, while a case of it is tried alone") {
    const std::string program =
        scripted(workspace, {"a", "b"},
                 "echo $1 >>log; [ $1 = 0 ] && exec touch by$PPID; [ -e by$PPID ] && exit 1; " + stall_once);
    arguments = arguments + Words{program, "--isolate=batch"};
    log = "0\n1\n1\n0\n1\n1\n";
  }
  SECTION("results that a case reports") {
    arguments =
        arguments +
        Words{workspace.script(
                  "tells",
                  fmt::format("echo t >>log; {0} tell identify p; {0} tell report-result part 1 0; {0} tell done",
                              cordon_path())),
              workspace.script("stalls", stall_once)};
    log = "t\n";
  }
  interrupt_run(workspace, Words{"run"} + arguments, signal);
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  CHECK(workspace.read("log") == log);
  CHECK(difference_of(run_cordon(workspace, arguments), resumed) == "");
}

TEST_CASE("a fixture is set up again only if it has work left") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Workspace workspace;
  write_tree(workspace, R"(
    sh(up1 "echo up1 >>log" FIXTURES_SETUP one)
    sh(use1 "echo use1 >>log" FIXTURES_REQUIRED one)
    sh(down1 "echo down1 >>log" FIXTURES_CLEANUP one)
    sh(up2 "echo up2 >>log; touch $TMPDIR/made" FIXTURES_SETUP two)
    sh(early "echo early >>log" FIXTURES_REQUIRED two)
    sh(late ")" + stall_once +
                            R"(; ls $TMPDIR/made >/dev/null && echo late >>log" FIXTURES_REQUIRED two)
    sh(down2 "grep -q late log && echo down2 >>log" FIXTURES_CLEANUP two))");
  interrupt_run(workspace, {"run"}, signal);
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  CHECK(lines_in(workspace.read("log")) == Words{"up1", "use1", "down1", "up2", "early", "up2", "late", "down2"});
  CHECK(resumed.status == 0);
  CHECK(difference_of(run_cordon(workspace, {}), resumed) == "");
}

TEST_CASE("a failure that stopped the run, and one of a cleanup, outlast a resumed cleanup") {
  const Words options = GENERATE(Words{}, Words{"--fail-fast"});
  const Workspace workspace;
  write_tree(workspace, R"(
    sh(up true FIXTURES_SETUP f)
    sh(use "touch $TMPDIR/litter; false" FIXTURES_REQUIRED f)
    sh(checks "test ! -e $TMPDIR/litter" FIXTURES_CLEANUP f)
    sh(down ")" + stall_once +
                            R"(" FIXTURES_CLEANUP f))");
  interrupt_run(workspace, Words{"run"} + options, SIGKILL);
  check_verdicts(reported_by(workspace, {"resume"}),
                 {{"up", "passed"}, {"use", "failed exit-code"}, {"checks", "failed exit-code"}, {"down", "passed"}});
}

TEST_CASE("after --fail-fast, a cleanup outlasts a resume that is killed in the set-up") {
  const Workspace workspace;
  write_tree(workspace, fmt::format(R"(
    sh(up "[ ! -e again ] || {0}" FIXTURES_SETUP f)
    sh(use false FIXTURES_REQUIRED f)
    sh(down "{0}" FIXTURES_CLEANUP f))",
                                    stall_once));
  interrupt_run(workspace, {"run", "--fail-fast"}, SIGKILL);
  std::filesystem::rename(workspace.path() / "stalled", workspace.path() / "again");
  interrupt_run(workspace, {"resume"}, SIGKILL);
  check_verdicts(reported_by(workspace, {"resume"}),
                 {{"up", "passed"}, {"use", "failed exit-code"}, {"down", "passed"}});
}

TEST_CASE("the users of a fixture whose executor was killed have no verdict, until they are resumed") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox go(workspace, "go");
  write_tree(workspace, R"tree(
    sh(up "sleep 300 >/dev/null 2>&1 & echo $! >server" FIXTURES_SETUP f)
    sh(first "if mkdir told; then cat server >news; read line <go; fi; kill -0 $(cat server)" FIXTURES_REQUIRED f)
    sh(second "kill -0 $(cat server)" FIXTURES_REQUIRED f)
    sh(down "kill $(cat server)" FIXTURES_CLEANUP f)
    sh(apart true))tree");
  Child cordon(cordon_command({"-j1"}), workspace.path(), remains.environment());
  const pid_t server = std::stoi(news.receive());
  kill(executor_above(server), SIGKILL);
  REQUIRE(eventually([&] { return !process_info(server); }));
  go.send("");
  const std::string lost = "unresolved executor-lost";
  check_verdicts(outcome_of(workspace, cordon.wait()),
                 {{"up", "passed"}, {"first", lost}, {"second", lost}, {"down", lost}, {"apart", "passed"}});
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  CHECK(resumed.verdicts().size() == 5);
  CHECK(resumed.status == 0);
}

TEST_CASE("a listing that is cut short does not take a CTest entry's cases or its fixture away") {
  const bool kills_executor = GENERATE(false, true);
  const Words options = GENERATE(Words{}, Words{"-k", "S.b"});
  CAPTURE(kills_executor, options);
  const Remains remains;
  const Workspace workspace;
  write_tree_with_fixture(workspace);
  std::optional<Child> started;
  const Descriptor stalled = stall_listing(workspace, [&] {
    started.emplace(cordon_command(Words{"--isolate=case"} + options), workspace.path(), remains.environment());
  });
  Child& cordon = *started;
  scripted(workspace, {"a", "b"});
  const pid_t lister = processes_below(cordon.pid()).back().pid;
  kills_executor ? kill(executor_above(lister), SIGKILL) : kill(cordon.pid(), SIGINT);
  const int status = cordon.wait().status;
  CHECK(status == (!kills_executor ? 128 + SIGINT : options.empty() ? 1 : 0));
  // What is interrupted while it selects has not begun.
  if (!kills_executor && !options.empty()) return;
  const RunOutcome resumed = reported_by(workspace, {"resume"});
  CHECK(resumed["up"].verdict == "passed");
  CHECK(resumed["S.b"].verdict == "passed");
}

TEST_CASE("replaying the latest run names an earlier one that has not finished") {
  const Workspace workspace;
  const std::string program = workspace.script("stalls", stall_once);
  interrupt_run(workspace, {"run", program}, SIGKILL);
  run_cordon(workspace, {program});
  CHECK(contains(verb(workspace, {"resume"}).err, "cordon resume --run 1"));
  CHECK(verb(workspace, {"resume", "--run", "1"}).status == 0);
  CHECK(verb(workspace, {"resume"}).err == "");
}

TEST_CASE("resume selects by the history as it was when the run began") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "c"}, "[ $1 = 2 ]");
  run_cordon(workspace, {program});
  workspace.script("case.sh", "[ $1 = 0 ] || " + stall_once);
  interrupt_run(workspace, {"run", program, "-j1", "--failed"}, SIGKILL);
  check_verdicts(reported_by(workspace, {"resume"}), {{"S.a", "passed"}, {"S.b", "passed"}});
}

TEST_CASE("a run that --fail-fast ended is finished, and one that --run-timeout ended is not") {
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const std::string program = mixed_cases(workspace);
  const RunOutcome stopped = run_cordon(workspace, {program, "-j1", "--fail-fast", "--no-rerun-alone"});
  CHECK(difference_of(reported_by(workspace, {"resume"}), stopped) == "");
  CHECK(workspace.read("log") == "0\n1\n");
  CHECK(run_cordon(workspace, {program, "-j1", "-k", "S.c3", "--run-timeout", "2s"})["S.c3"]["cause"] == "cancelled");
  CHECK(reported_by(workspace, {"resume"}).status == 0);
}

// Once a case has begun, the oldest process of the program below an executor is its fork server.
std::optional<ProcessInfo> victim_below(pid_t cordon, bool is_server, std::mt19937& random) {
  std::vector<ProcessInfo> found = processes_below(cordon);
  std::erase_if(found, [&](const ProcessInfo& one) { return one.parent != cordon; });
  if (found.empty()) return std::nullopt;
  const ProcessInfo executor = found[random() % found.size()];
  if (!is_server) return executor;
  found = processes_below(executor.pid);
  if (found.empty()) return std::nullopt;
  return std::ranges::min(found, {}, [](const ProcessInfo& one) { return std::pair(one.start_time, one.pid); });
}

TEST_CASE("100 runs killed at random points all resume to the uninterrupted report") {
  constexpr int cases = 10;
  const Remains remains;
  const Workspace workspace;
  const std::string program =
      scripted(workspace, numbered_names(cases),
               "echo $1 >>log; case $1 in 2) exit 1;; 6) grep -q gtest /proc/$PPID/comm && kill -SEGV $PPID;; esac");
  const Words arguments{program, "-j2", "--no-rerun-alone"};
  // Where the signal finds the case's process is a matter of chance.
  const auto steady = [](RunOutcome run) {
    for (ReportedCase& one : run.suites.at(0).cases) {
      if (one.name == "S.c6") one = {.keys = {{"verdict", one.verdict}}};
    }
    return run;
  };
  const RunOutcome expected = steady(run_cordon(workspace, arguments));
  std::mt19937 random(8);
  std::array<int, 3> kills{};
  for (int round = 0; kills[0] + kills[1] + kills[2] < 100; ++round) {
    const auto whom = static_cast<std::size_t>(round % 3);
    const std::size_t point = random() % (cases - 2) + (whom == 2 ? 1 : 0);
    CAPTURE(round, whom, point);
    remove_tree(workspace.path() / ".cordon");
    workspace.write("log", "");
    Child cordon(cordon_command(arguments), workspace.path(), remains.environment());
    REQUIRE(eventually([&] {
      const std::size_t begun = lines_in(workspace.read("log")).size();
      return begun >= point && (begun > 0 || !processes_below(cordon.pid()).empty());
    }));
    const auto victim = whom == 0 ? process_info(cordon.pid()) : victim_below(cordon.pid(), whom == 2, random);
    kills.at(whom) += victim && !victim->has_ended() && send_signal(*victim, SIGKILL) ? 1 : 0;
    cordon.wait();
    kill_descendants();

    const RunOutcome recorded = reported_by(workspace, {"show"});
    workspace.write("log", "");
    REQUIRE(difference_of(steady(reported_by(workspace, {"resume"}, remains.environment())), expected) == "");
    for (const std::string& number : lines_in(workspace.read("log"))) {
      const Verdicts before = recorded.verdicts();
      if (const auto found = before.find("S.c" + number); found != before.end())
        REQUIRE(contains(found->second, "executor-lost"));
    }
  }
  CHECK(std::ranges::min(kills) >= 20);
}

TEST_CASE("resume knows a program whose path is not UTF-8") {
  const Workspace workspace;
  workspace.script("caf\xe9", "true");
  REQUIRE(run_cordon(workspace, {"caf\xe9"}).status == 0);
  CHECK(workspace.execute({cordon_path(), "resume"}).status == 0);
  workspace.script("caf\xe9", "false");
  CHECK(workspace.execute({cordon_path(), "resume"}).status == 2);
}

}  // namespace
}  // namespace cordon::testing
