// The verdict and the evidence for each way in which a program can misbehave.
#include <random>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

const Verdicts fault_verdicts{
    {"Ends.Passes", "passed"},
    {"Ends.Succeeds", "passed"},
    {"Ends.Fails", "failed assertion"},
    {"Ends.FailsInThread", "failed assertion"},
    {"Ends.FailsAtLength", "failed assertion"},
    {"Ends.FailsWithBytes", "failed assertion"},
    {"Ends.Throws", "failed exception test"},
    {"Ends.ThrowsNumber", "failed exception test"},
    {"Ends.Skips", "skipped"},
    {"Ends.FailsThenSkips", "failed assertion"},
    {"Ends.DISABLED_Never", "skipped"},
    {"Few/Odd.Number/0", "passed"},
    {"Few/Odd.Number/1", "failed assertion"},
    {"Fresh.One", "passed"},
    {"Fresh.Two", "passed"},
    {"DyingDeathTest.Fast", "passed"},
    {"DyingDeathTest.ByExit", "passed"},
    {"DyingDeathTest.Threadsafe", "passed"},
    {"DyingDeathTest.FastSurvives", "failed assertion"},
    {"DyingDeathTest.ThreadsafeSurvives", "failed assertion"},
    {"Crash.Segv", "unresolved crash test"},
    {"Crash.Unflushed", "unresolved crash test"},
    {"Crash.AfterFailure", "unresolved crash test"},
    {"Crash.Overflow", "unresolved crash test"},
    {"Crash.OverflowInThread", "unresolved crash test"},
    {"Crash.Terminate", "unresolved crash test"},
    {"Crash.InMalloc", "unresolved crash test"},
    {"Crash.Killed", "unresolved crash test"},
    {"Crash.BrokenPipe", "unresolved crash test"},
    {"Crash.AtExit", "unresolved crash"},
    {"Crash.WithoutDescriptors", "unresolved crash test"},
    {"Early.Exit", "unresolved no-done test"},
    {"Early.RawExit", "unresolved no-done test"},
    {"Early.ExitInThread", "unresolved no-done test"},
    {"Early.ExitThenCrash", "unresolved no-done test"},
    {"Early.SkipStatus", "unresolved no-done test"},
    {"Early.Exec", "unresolved no-done"},
    {"Early.ChildFinishes", "unresolved no-done test"},
    {"Early.ForgesPass", "unresolved no-done test"},
    {"Sly.FailsButForgesPass", "failed assertion"},
    {"Sly.PassesButForgesFailure", "passed"},
    {"Sly.ClosesDescriptors", "passed"},
    {"Sly.ClosesDescriptorsAndFails", "failed assertion"},
    {"Sly.ChildCrashes", "passed"},
    {"Sly.MendsOwnFault", "passed"},
    {"Sly.BadStatusAtExit", "failed exit-code"},
    {"Sly.LeaksMock", "failed exit-code"},
    {"SetUpCrashes.Case", "unresolved crash setup"},
    {"SetUpThrows.Case", "unresolved exception setup"},
    {"SetUpSkips.Case", "skipped"},
    {"TearDownCrashes.Case", "unresolved crash teardown"},
    {"TearDownThrows.Case", "unresolved exception teardown"},
    {"SuiteSetUpCrashes.Case", "unresolved crash setup"},
    {"SuiteSetUpFails.Case", "unresolved assertion setup"},
    {"SuiteTearDownCrashes.Case", "unresolved crash teardown"},
    {"SuiteTearDownFails.Case", "unresolved assertion teardown"},
    {"BothFail.Case", "failed assertion"},
};

struct Clue {
  const char* name;
  const char* text;
};

constexpr Clue fault_messages[]{
    {"Ends.Fails", "gtest_faults.cpp:"},
    {"Ends.Fails", "first 100% & more="},
    {"Ends.Fails", "second complaint"},
    {"Ends.FailsInThread", "from a worker"},
    {"Ends.FailsAtLength", "long story"},
    {"Ends.FailsWithBytes", "odd bytes"},
    {"Ends.Throws", "out of paper"},
    {"Ends.Skips", "needs a tape drive"},
    {"Crash.Segv", "SIGSEGV at address 0x0"},
    {"Crash.AfterFailure", "noted in time"},
    {"Crash.Overflow", "stack overflow"},
    {"Crash.OverflowInThread", "stack overflow"},
    {"Crash.Terminate", "std::terminate"},
    {"Crash.Terminate", "nobody catches this"},
    {"Crash.InMalloc", "SIGABRT"},
    {"Crash.Killed", "SIGKILL"},
    {"Crash.BrokenPipe", "SIGPIPE"},
    {"Sly.FailsButForgesPass", "the real result"},
    {"Sly.ClosesDescriptorsAndFails", "heard all the same"},
    {"SetUpSkips.Case", "no screen"},
    {"SuiteSetUpFails.Case", "no schema"},
    {"SuiteTearDownFails.Case", "rows remain"},
    {"BothFail.Case", "wrong total"},
    {"BothFail.Case", "rows remain"},
};

constexpr Clue fault_frames[]{
    {"Crash.Segv", "store_at_zero"},
    {"Crash.Overflow", "descend"},
    {"Crash.OverflowInThread", "descend"},
    {"Crash.Terminate", "throw_from_thread"},
    {"Crash.InMalloc", "release_twice"},
    {"Crash.AtExit", "store_at_zero"},
    {"Crash.WithoutDescriptors", "store_at_zero"},
    {"Early.Exit", "quit_early"},
    {"Early.RawExit", "quit_without_handlers"},
    {"Early.ExitInThread", "quit_early"},
    {"Early.ExitThenCrash", "quit_early"},
    {"Early.ChildFinishes", "let_a_child_finish"},
};

std::string without_stage(const ReportedCase& one) {
  return one.status + (one["cause"].empty() ? "" : " " + one["cause"]);
}

TEST_CASE("each fault gets its verdict and evidence, however the process starts") {
  const auto way =
      GENERATE(Words{"gtest_faults", "auto"}, Words{"gtest_faults", "exec"}, Words{"gtest_faults_static", "auto"});
  CAPTURE(way);
  const Remains remains;
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject(way[0]), "--launch", way[1], "-k", "not Hang.*", "--junit", "junit.xml"},
                 remains.environment());
  CHECK(run.status == 1);
  check_verdicts(run, fault_verdicts);
  CHECK(run.suites.at(0).framework == "gtest");
  CHECK(run.suites.at(0).status == "error");
  for (const Clue& clue : fault_messages) {
    INFO(clue.name << " lacks '" << clue.text << "' in: " << run[clue.name].message.substr(0, 500));
    CHECK(contains(run[clue.name].message, clue.text));
  }
  for (const Clue& clue : fault_frames) {
    INFO(clue.name << " lacks a frame in " << clue.text);
    CHECK(run[clue.name].has_frame(clue.text));
  }
  CHECK(contains(run["Ends.Passes"].out, "all is well"));
  CHECK(run["Ends.FailsAtLength"].message.size() < 300'000);
  CHECK(contains(run["Crash.Unflushed"].out, "still in the buffer"));
  CHECK(run["Crash.Unflushed"].err == "already written");
  CHECK(run["Crash.Overflow"].stacks.at(0).frames.size() < 50);
  CHECK(run["Crash.OverflowInThread"].stacks.size() == 2);
  CHECK(contains(run["Crash.OverflowInThread"].stacks.at(0).frames.at(0).function, "descend"));
  CHECK(was_forked(run["Crash.Segv"]) == (way == Words{"gtest_faults", "auto"}));
  CHECK_FALSE(contains(run.out + run.err, "\x1b"));
  CHECK(workspace.execute({"xmllint", "--noout", "junit.xml"}).status == 0);
  CHECK(remains.list() == Words{});
}

TEST_CASE("a thread that is caught while it starts another still has its stack") {
  const RunOutcome run = run_cordon({subject("gtest_faults"), "-k", "Early.ExitInThread", "--repeat", "20"});
  const std::string attempts = run["Early.ExitInThread"]["attempts"];
  int with_body = 0;
  for (std::size_t place = 0; (place = attempts.find("::TestBody()", place + 1)) != std::string::npos;) ++with_body;
  CHECK(with_body == 20);
}

TEST_CASE("a stripped program keeps its verdicts, and its frames name their module") {
  const RunOutcome run = run_cordon({subject("gtest_faults_stripped"), "-k", "not Hang.*"});
  for (const auto& [name, verdict] : fault_verdicts) {
    INFO(name << " is " << run[name].verdict);
    CHECK(verdict.starts_with(without_stage(run[name])));
  }
  const Frame& top = run["Crash.Segv"].stacks.at(0).frames.at(0);
  CHECK(top.module == "gtest_faults_stripped");
  CHECK(top.function.empty());
  CHECK(contains(run["Crash.Segv"]["stacks"], "\"offset\":"));
}

TEST_CASE("a hang is a timeout with the stack of every thread") {
  const std::string launch = GENERATE("auto", "exec");
  const RunOutcome run =
      run_cordon({subject("gtest_faults"), "-k", "Hang.*", "--timeout=1", "-j4", "--launch", launch});
  check_verdicts(run, {{"Hang.InBody", "unresolved timeout test"},
                       {"Hang.InThread", "unresolved timeout test"},
                       {"Hang.AtExit", "unresolved timeout"},
                       {"Hang.Stopped", "unresolved timeout test"}});
  for (const char* name : {"Hang.InBody", "Hang.InThread", "Hang.AtExit"}) CHECK(run[name].has_frame("block_for_ever"));
  CHECK(run["Hang.InThread"].stacks.size() == 2);
}

TEST_CASE("without ptrace the verdicts hold, and the report says why there is no stack") {
  const Workspace workspace;
  const Words command =
      Words{subject("strict_container")} + cordon_command({subject("gtest_faults"), "-k", "not Hang.*"});
  const RunOutcome run = outcome_of(workspace, workspace.execute(command));
  for (const auto& [name, verdict] : fault_verdicts) {
    INFO(name << " is " << run[name].verdict);
    CHECK(verdict.starts_with(without_stage(run[name])));
  }
  CHECK(run["Crash.Segv"].stacks.empty());
  CHECK(contains(run["Crash.Segv"]["why_no_stack"], "ptrace"));
  CHECK(contains(run.out + run.err, run["Crash.Segv"]["why_no_stack"]));
}

TEST_CASE("custom mains and global environments cannot turn a case green") {
  struct Row {
    const char* habits;
    const char* good;
    const char* bad;
    const char* message = "";  // of the good case
  };
  const Row row = GENERATE(values<Row>({
      {"chatters", "passed", "failed assertion"},
      {"calls-exit", "passed", "failed assertion"},
      {"drops-result", "passed", "failed assertion"},
      {"no-printer drops-result", "passed", "failed assertion"},
      {"re-execs drops-result", "passed", "failed assertion"},
      {"repeats", "passed", "failed assertion"},
      {"runs-twice", "passed", "failed assertion"},
      {"own-status", "failed exit-code", "failed assertion"},
      {"own-filter", "passed", "unresolved protocol"},
      {"setup-skips", "skipped", "skipped"},
      {"setup-fails", "unresolved assertion setup", "unresolved assertion setup", "no world"},
      {"setup-fails drops-result", "unresolved assertion setup", "unresolved assertion setup", "no world"},
      {"setup-crashes", "unresolved crash setup", "unresolved crash setup"},
      {"teardown-fails", "unresolved assertion teardown", "failed assertion", "world left dirty"},
      {"teardown-fails drops-result", "unresolved assertion teardown", "failed assertion", "world left dirty"},
      {"teardown-crashes", "unresolved crash teardown", "unresolved crash teardown"},
  }));
  const auto way =
      GENERATE(Words{"gtest_mains", "auto"}, Words{"gtest_mains", "exec"}, Words{"gtest_mains_static", "auto"});
  CAPTURE(row.habits, way);
  const RunOutcome run =
      run_cordon({subject(way[0]), "--launch", way[1], "-j1"}, {std::string("HABITS=") + row.habits});
  check_verdicts(run, {{"Pair.Good", row.good}, {"Pair.Bad", row.bad}});
  CHECK(contains(run["Pair.Good"].message, row.message));
}

TEST_CASE("a global failure counts even when nothing prints it and main drops the result") {
  const std::string program = GENERATE("gtest_mains", "gtest_mains_static");
  const RunOutcome run =
      run_cordon({subject(program), "-k", "Pair.Good"}, {"HABITS=teardown-fails no-printer drops-result"});
  CHECK(run.status == 1);
  CHECK(contains(run["Pair.Good"].message, "world left dirty"));
}

TEST_CASE("a static program that ignores its arguments is one case, which fails even if it drops its result") {
  const std::string program = "gtest_mains_static";
  check_verdicts(run_cordon({subject(program)}, {"HABITS=ignores-argv mended"}), {{program, "passed"}});
  check_verdicts(run_cordon({subject(program)}, {"HABITS=ignores-argv"}), {{program, "failed exit-code"}});
  check_verdicts(run_cordon({subject(program)}, {"HABITS=ignores-argv drops-result"}), {{program, "failed assertion"}});
}

TEST_CASE("a program that ends before main is one unresolved case, with its stack") {
  const auto way = GENERATE(Words{"dead-on-arrival", "store_at_zero"}, Words{"leaves-before-main", "quit_early"});
  const std::string program = GENERATE("gtest_mains", "gtest_mains_static");
  CAPTURE(way, program);
  const RunOutcome run = run_cordon({subject(program)}, {"HABITS=" + way[0]});
  check_verdicts(run, {{program, "unresolved listing"}});
  CHECK(run[program].has_frame(way[1]));
}

TEST_CASE("any name selects exactly its own case") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  const std::string program = GENERATE("gtest_scripted", "gtest_scripted_static");
  CAPTURE(seed, program);
  // Few symbols and short names, so that many names are alike or the same.
  const Words symbols{"a", "a", "A",  "*",  "?", "-",   ":", " ",    "\n",   "\t",
                      ".", "/", "\"", "\\", "&", "%41", "é", "\xff", "\x01", " #2"};
  std::mt19937 random(seed);
  Words names{"twin", "twin", "twin #2", "--help", "", "a:*", std::string(3000, 'n')};
  while (names.size() < 40) {
    std::string& name = names.emplace_back();
    for (auto length = 1 + random() % 2; length > 0; --length) name += symbols[random() % symbols.size()];
  }
  const Workspace workspace;
  scripted(workspace, names);
  const RunOutcome run = run_cordon(workspace, {subject(program)});
  const std::vector<ReportedCase>& cases = run.suites.at(0).cases;
  REQUIRE(cases.size() == names.size());
  CHECK(run.verdicts().size() == names.size());
  CHECK(cases[1].name == "S.twin #3");
  for (std::size_t index = 0; index < cases.size(); ++index) {
    CAPTURE(names[index], cases[index].message);
    CHECK(cases[index].verdict == "passed");
    CHECK(cases[index].err == fmt::format("<{}>", index));
  }
}

TEST_CASE("a plain program is judged by how it ends") {
  const Workspace workspace;
  for (const std::string& file : {workspace.write("empty", ""), workspace.write("bare", "exit 77\n"),
                                  workspace.write("orphan", "#!/no/such/shell\n")}) {
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  }
  const RunOutcome run =
      run_cordon(workspace, {"empty", "bare", "orphan", subject("plain_crash"), workspace.script("zero", "echo FAILED"),
                             workspace.script("one", "echo '[  PASSED  ]'; echo why >&2; exit 1"),
                             workspace.script("skip", "exit 77"), workspace.script("hard", "exit 99"),
                             workspace.script("shot", "kill -TERM $$")});
  check_verdicts(run, {{"empty", "unresolved spawn"},
                       {"bare", "skipped"},
                       {"orphan", "unresolved spawn"},
                       {"plain_crash", "unresolved crash"},
                       {"zero", "passed"},
                       {"one", "failed exit-code"},
                       {"skip", "skipped"},
                       {"hard", "unresolved exit-code"},
                       {"shot", "unresolved crash"}});
  CHECK(contains(run["orphan"].message, "interpreter"));
  CHECK(run["plain_crash"].has_frame("store_at_zero"));
  CHECK(run["one"].err == "why\n");
}

TEST_CASE("a crash behind a script or a wrapper has its stack") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {workspace.script("starts", subject("plain_crash") + "; exit"),
                                                workspace.script("expects", "! " + subject("plain_crash"))});
  check_verdicts(run, {{"starts", "failed exit-code"}, {"expects", "passed"}});
  CHECK(contains(run["starts"].message, "SIGSEGV at address 0x0 in process"));
  CHECK(run["starts"].has_frame("store_at_zero"));
  CHECK(run["expects"].stacks.empty());

  const RunOutcome wrapped = run_cordon({subject("gtest_faults"), "--wrapper", "env", "-k", "name:Crash.Segv"});
  CHECK(wrapped["Crash.Segv"].verdict == "unresolved crash test");
  CHECK(wrapped["Crash.Segv"].has_frame("store_at_zero"));
}

}  // namespace
}  // namespace cordon::testing
