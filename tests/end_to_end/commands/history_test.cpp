// The history, through the verbs that write and read it.
#include <csignal>
#include <list>

#include "helpers.hpp"
#include "history/database.hpp"
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

namespace fs = std::filesystem;

// Each case logs its number, and fails while a file fail.NUMBER exists.
std::string switchable(const Workspace& workspace, const Words& names = {"a", "b", "c", "d"}) {
  return scripted(workspace, names, "printf $1 >> log; test -e slow.$1 && sleep 0.3; test ! -e fail.$1");
}

// The numbers of the cases that one more run starts, in order.
std::string order_of(const Workspace& workspace, const Words& arguments) {
  workspace.write("log", "");
  run_cordon(workspace, arguments + Words{"-j1", "--no-rerun-alone"});
  return workspace.read("log");
}

std::string sorted(std::string text) {
  std::ranges::sort(text);
  return text;
}

Database store_in(const Workspace& workspace) {
  return {workspace.path() / ".cordon/history.db", Database::Access::create};
}

TEST_CASE("--failed and status: take each case's last outcome in the variant") {
  const Workspace workspace;
  const std::string program = switchable(workspace);
  workspace.write("fail.1", "");
  workspace.write("fail.3", "");
  const RunOutcome first = run_cordon(workspace, {program, "--failed"});
  CHECK(first.verdicts().size() == 4);
  CHECK(contains(first.out, "--failed leaves nothing out"));
  CHECK(sorted(order_of(workspace, {program, "--failed"})) == "13");
  CHECK(order_of(workspace, {program, "-k", "status:passed and not S.a"}) == "2");
  CHECK(contains(verb(workspace, {"list", program, "-k", "status:failed and S.d"}).out, "S.d"));
  CHECK(order_of(workspace, {program, "--failed", "--variant", "other"}) == "0123");

  fs::remove(workspace.path() / "fail.1");
  CHECK(order_of(workspace, {program, "--failed", "-k", "S.b"}) == "1");
  fs::remove(workspace.path() / "fail.3");
  CHECK(order_of(workspace, {program, "--failed"}) == "3");
  CHECK(run_cordon(workspace, {program, "--failed"}).status == 3);
  CHECK(sorted(order_of(workspace, {program, "--failed", "--variant", "other"})) == "13");
}

TEST_CASE("--failed runs all of a program that could not be listed, and what a run did not reach") {
  const Workspace workspace;
  const std::string program = switchable(workspace);
  run_cordon(workspace, {program});
  const Words broken{"--wrapper", workspace.script("broken", "kill -SEGV $$")};
  CHECK(run_cordon(workspace, Words{program} + broken)["gtest_scripted"].verdict == "unresolved listing");
  CHECK(contains(verb(workspace, {"history"}).out, "Need maintenance"));
  CHECK(sorted(order_of(workspace, {program, "--failed"})) == "0123");
  CHECK_FALSE(contains(verb(workspace, {"history"}).out, "Need maintenance"));

  workspace.write("fail.1", "");
  const std::string reached = order_of(workspace, {program, "--fail-fast"});
  CHECK(sorted(reached + order_of(workspace, {program, "--failed"})) == "01123");
}

TEST_CASE("recent failures start first and then the longest, but not within a process or a serial CTest run") {
  const Workspace workspace;
  const std::string program = switchable(workspace, {"a", "b", "c"});
  workspace.write("slow.1", "");
  workspace.write("fail.2", "");
  CHECK(order_of(workspace, {program}) == "012");
  CHECK(order_of(workspace, {program}) == "210");
  fs::remove(workspace.path() / "slow.1");
  CHECK(order_of(workspace, {program, "--isolate", "program"}) == "012");
  CHECK(order_of(workspace, {program, "--no-history"}) == "012");

  workspace.write("CTestTestfile.cmake", fmt::format("add_test(quick sh -c \"printf q >> log\")\nadd_test(all \"{}\")\n"
                                                     "set_tests_properties(quick all PROPERTIES RESOURCE_LOCK one)\n",
                                                     program));
  CHECK(order_of(workspace, {"."}) == "q012");
  CHECK(order_of(workspace, {".", "--isolate", "case"}) == "q012");
  workspace.write("log", "");
  run_cordon(workspace, {".", "-j2", "--isolate", "case"});
  CHECK(workspace.read("log").front() == '2');
}

TEST_CASE("history gives flake rates and the cases that need maintenance") {
  const Workspace workspace;
  const Words programs{workspace.script("blinks", "test -e lit && rm lit && exit 0; touch lit; exit 1"),
                       workspace.script("dies", "kill -ABRT $$"), workspace.script("steady", "true")};
  for (int round = 0; round < 2; ++round) run_cordon(workspace, programs + Words{"--retries", "1"});
  const std::string text = verb(workspace, {"history"}).out;
  CAPTURE(text);
  const auto line_of = [&](const std::string& name) {
    const std::size_t end = text.find("  " + name + "\n");
    std::string line = text.substr(0, end).substr(text.rfind('\n', end) + 1);
    std::erase(line, ' ');
    return line;
  };
  CHECK(line_of("blinks").starts_with("passedPP20%100%"));
  CHECK(line_of("dies").starts_with("unresolveduu2100%0%"));
  CHECK(line_of("steady").starts_with("passedpp20%0%"));
  CHECK(text.ends_with("unresolved last time:\n  dies  dies   in run 2\n"));
  CHECK(contains(verb(workspace, {"history", "blinks"}).out, "its attempts disagreed"));
}

TEST_CASE("the history lies in the CTest tree, beside cordon.toml, or where it is told to") {
  const Workspace workspace;
  workspace.write("tree/CTestTestfile.cmake", "add_test(in_tree true)\n");
  run_cordon(workspace, {"tree"});
  CHECK(shown(workspace).verdicts().contains("in_tree"));
  const std::string program = workspace.script("kept/script", "true");
  run_cordon(workspace, {program, "--state-dir", "kept"});
  run_cordon(workspace, {program, "--no-history"});
  CHECK(shown(workspace, {"--state-dir", "kept"}).verdicts().contains("script"));
  CHECK(workspace.read("kept/.gitignore") == "/.gitignore\n/history.db*\n");
  workspace.write("kept/cordon.toml", "[[program]]\npath = 'script'\n");
  CHECK(run_cordon(workspace, {"kept"}).status == 0);
  CHECK(fs::exists(workspace.path() / "kept/.cordon/history.db"));
  CHECK(fs::exists(workspace.path() / "tree/.cordon/history.db"));
  CHECK_FALSE(fs::exists(workspace.path() / ".cordon"));
}

TEST_CASE("a store that cannot be used is named and left alone, and the tests run") {
  const Workspace workspace;
  const std::string program = switchable(workspace);
  run_cordon(workspace, {program});
  const fs::path file = workspace.path() / ".cordon/history.db";
  const std::string trouble = GENERATE("damaged (file is not", "damaged (database disk", "newer cordon",
                                       "another program", "read-only", "full");
  CAPTURE(trouble);
  Words command = cordon_command({program});
  if (trouble == "damaged (file is not") workspace.write(".cordon/history.db", "a shopping list");
  if (trouble == "damaged (database disk") fs::resize_file(file, 8192);
  if (trouble == "newer cordon") store_in(workspace).run("PRAGMA user_version = 999");
  if (trouble == "another program") store_in(workspace).run("PRAGMA application_id = 7");
  if (trouble == "read-only") fs::permissions(file, fs::perms::owner_read);
  if (trouble == "read-only" && geteuid() == 0) command = Words{"setpriv", "--bounding-set=-dac_override"} + command;
  if (trouble == "full") {
    // The limit is cordon's alone: its executors need larger files in memory.
    workspace.script("case.sh", "prlimit --fsize=1 --pid $(cat pid)");
    command = Words{"sh", "-c", "echo $$ > pid; exec \"$@\" --json - 2>&1", "sh"} + command + Words{"-j1"};
    command = Words{"bash", "-c", "set -o pipefail; \"$@\" | cat", "bash"} + command;
  }
  const std::string before = workspace.read(".cordon/history.db");
  const Finished run = workspace.execute(command);
  CHECK(run.status == 0);
  CHECK(contains(run.out, "4 passed"));
  CHECK(contains(run.out, trouble));
  CHECK((workspace.read(".cordon/history.db") == before));
  const Finished reading = verb(workspace, {"show", "--run", "1"});
  const bool is_readable = trouble == "read-only" || trouble == "full";
  CHECK(reading.status == (is_readable ? 0 : 2));
  CHECK(contains(reading.out + reading.err, is_readable ? "4 passed" : trouble));
}

TEST_CASE("runs at once each get their own record") {
  const Workspace workspace;
  Words names;
  for (int number = 0; number < 50; ++number) names.push_back(std::to_string(number));
  const Words command{cordon_path(), "run", scripted(workspace, names), "-j1"};
  std::list<Child> runs;
  for (int count = 0; count < 4; ++count) runs.emplace_back(command, workspace.path());
  for (Child& run : runs) CHECK_FALSE(contains(run.wait().out, "note:"));
  for (const char* number : {"1", "2", "3", "4"}) CHECK(shown(workspace, {"--run", number}).verdicts().size() == 50);
  CHECK(contains(verb(workspace, {"history", "S.7"}).out, " pppp "));
}

TEST_CASE("kill -9 keeps the cases that had ended") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox mailbox(workspace, "mail");
  const std::string program =
      scripted(workspace, {"a", "b", "c"}, "test $1 = 2 && echo here > mail && exec sleep 600; test $1 = 0");
  Child run({cordon_path(), "run", program, "-j1"}, workspace.path(), remains.environment());
  mailbox.receive();
  kill(run.pid(), SIGKILL);
  run.wait();
  const RunOutcome replay = shown(workspace);
  CHECK(replay.verdicts() == Verdicts{{"S.a", "passed"}, {"S.b", "failed assertion"}});
  CHECK(contains(replay.out, "did not finish"));
  CHECK(shown(workspace, {"S.a"}).status == 0);
  workspace.script("case.sh", "test $1 != 1");
  CHECK(run_cordon(workspace, {program, "--failed"}).verdicts() ==
        Verdicts{{"S.b", "failed assertion"}, {"S.c", "passed"}});
}

TEST_CASE("the environment is not stored, nor a secret that a test prints or is given") {
  const Workspace workspace;
  const std::string program = workspace.script("tells", "echo \"got $1\"; echo $DEPLOY_TOKEN >&2; exit 1");
  const Words environment{"DEPLOY_TOKEN=swordfish-1", "HARMLESS=marlinspike"};
  CHECK(run_cordon(workspace, {program, "--", "swordfish-1"}, environment)["tells"].out == "got swordfish-1\n");
  CHECK(shown(workspace)["tells"].out == "got [secret DEPLOY_TOKEN]\n");
  CHECK(workspace.execute({"grep", "-r", "-e", "swordfish", "-e", "marlinspike", ".cordon"}).status == 1);
}

TEST_CASE("a store of format 1 opens whole, before and after a run has upgraded it") {
  const std::string dump = GENERATE("format_1.sql", "format_1_later.sql");
  const Workspace workspace;
  fs::create_directory(workspace.path() / ".cordon");
  store_in(workspace).run_script(read_file(CORDON_DUMPS + dump).value());
  const Words show{"show", "--run", "1", "--json", "-"};
  const std::string before = verb(workspace, show).out;
  const RunOutcome replay = shown(workspace);
  CHECK(replay["Crash.Segv"].has_frame("store_at_zero"));
  CHECK(replay["Ends.Passes"].verdict == "passed");
  CHECK(contains(verb(workspace, {"history", "Segv"}).out, " uu "));
  fs::create_symlink(subject("gtest_faults"), workspace.path() / "faults");
  CHECK(contains(verb(workspace, {"list", "--changed", "-v", "faults"}).out, "because it has no record"));
  CHECK(store_in(workspace).run("PRAGMA user_version") == 1);
  const RunOutcome run = run_cordon(workspace, {"faults", "--failed", "--changed", "-k", "Crash.Segv or Ends.Passes"});
  CHECK(run.verdicts() == Verdicts{{"Crash.Segv", "unresolved crash test"}});
  CHECK(store_in(workspace).run("PRAGMA user_version") == 2);
  CHECK(store_in(workspace).run("SELECT count(*) FROM input_records") == 1);
  CHECK(contains(before, "store_at_zero"));
  CHECK(verb(workspace, show).out == before);
}

}  // namespace
}  // namespace cordon::testing
