// Ordinary mistakes, none of which may lose a file or end in exit status 0.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

namespace fs = std::filesystem;

void write_program(const Workspace& workspace, const std::string& name, const std::string& bytes) {
  fs::permissions(workspace.write(name, bytes), fs::perms::owner_all);
}

void check_refusal(const Finished& finished, std::string_view complaint) {
  INFO(finished.out << finished.err);
  CHECK(finished.status == 2);
  CHECK(contains(finished.err, complaint));
}

TEST_CASE("no report replaces a program, a source, a configuration or data") {
  const Workspace workspace;
  workspace.script("good", "true");
  workspace.script("script", "false");
  fs::copy_file(subject("plain_crash"), workspace.path() / "binary");
  write_program(workspace, "failed_link", "");
  workspace.write("a.cpp", "int main() {}\n");
  workspace.write("cordon.toml", "[[program]]\npath = 'good'\n");
  workspace.write("data.json", R"({"format": 1, "rows": []})");
  fs::create_symlink("script", workspace.path() / "link.xml");
  fs::create_hard_link(workspace.path() / "binary", workspace.path() / "hard.json");
  REQUIRE(verb(workspace, {"run", "good", "--json", "part.json"}).status == 0);
  const std::string file =
      GENERATE("script", "binary", "failed_link", "a.cpp", "cordon.toml", "data.json", "link.xml", "hard.json");
  CAPTURE(file);
  const std::string before = workspace.read(file);
  for (const Words& words : std::vector<Words>{{"show"}, {"resume"}, {"merge", "part.json"}, {"run", "good"}}) {
    for (const char* const option : {"--json", "--junit", "--html", "--trace", "--events"})
      check_refusal(verb(workspace, words + Words{option, file}), "would replace that file");
  }
  check_refusal(verb(workspace, {"watch", "--output-junit", file, "good"}), "would replace that file");
  CHECK(workspace.read(file) == before);
}

TEST_CASE("a report replaces the last one, an empty file and a placeholder") {
  const Workspace workspace;
  workspace.script("good", "true");
  for (const std::string option : {"json", "junit", "html", "trace", "events"}) {
    workspace.write(option, "");
    for (int time = 0; time < 2; ++time) CHECK(verb(workspace, {"run", "--" + option, option, "good"}).status == 0);
    CHECK(contains(workspace.read(option), "good"));
  }
  workspace.write("r.json", "{}\n");
  workspace.write("ctest", "<?xml version=\"1.0\"?>\n<testsuite name=\"other\"/>\n");
  CHECK(verb(workspace, {"run", "good", "--json", "r.json", "--junit", "ctest"}).status == 0);
  const Words timed{"run", "good", "--shard=1/1", "--timings", "r.json"};
  CHECK(verb(workspace, timed + Words{"--json", "r.json"}).status == 0);
  check_refusal(verb(workspace, timed + Words{"--junit", "r.json"}), "it is a JSON report");
}

TEST_CASE("a program's flag that is given to cordon is pointed past the dashes") {
  const Workspace workspace;
  workspace.script("good", "true");
  check_refusal(verb(workspace, {"run", "good", "--gtest_repeat=2"}), "own options go after --");
  check_refusal(verb(workspace, {"history", "--gtest_repeat=2"}), "--gtest_repeat=2; see cordon history --help");
}

TEST_CASE("merge does not take one of its parts for its report") {
  const Workspace workspace;
  for (const std::string name : {"1", "2", "3"}) {
    workspace.script(name, name == "1" ? "false" : "true");
    verb(workspace, {"run", name, "--json", name + ".json"});
  }
  const std::string before = workspace.read("1.json");
  check_refusal(verb(workspace, {"merge", "--json", "1.json", "2.json", "3.json"}), "report of another run");
  check_refusal(verb(workspace, {"merge", "--html", "1.json", "2.json", "3.json"}), "it is a JSON report");
  check_refusal(verb(workspace, {"merge", "1.json", "2.json", "--json", "./1.json"}), "is being merged");
  CHECK(workspace.read("1.json") == before);
  for (int time = 0; time < 2; ++time)
    CHECK(verb(workspace, {"merge", "--json", "all.json", "1.json", "2.json"}).status == 1);
  CHECK(verb(workspace, {"merge", "--json", "all.json", "2.json"}).status == 0);
}

TEST_CASE("shards merge only when they ran the same builds, in whatever folder") {
  const Workspace workspace;
  const auto run_shard = [&](const std::string& number, const std::string& commands) {
    workspace.script(number + "/test", commands);
    workspace.write(number + "/cordon.toml", "[[program]]\npath = 'test'\n");
    verb(workspace, {"run", number, "--shard", number + "/2", "--json", number + ".json"});
  };
  const std::string rebuilt = GENERATE("1", "2");
  for (const char* const number : {"1", "2"}) run_shard(number, "true");
  const Words merge{"merge", "1.json", "2.json"};
  CHECK(verb(workspace, merge).status == 0);
  run_shard(rebuilt, "true # changed");
  CHECK(contains(verb(workspace, merge).out, "different builds of test"));
  verb(workspace, {"show", "--state-dir", rebuilt, "--json", rebuilt + ".json"});
  CHECK(verb(workspace, merge).status == 1);
  CHECK(verb(workspace, merge + Words{"--mixed-builds"}).status == 0);
}

TEST_CASE("shards merge when one of them has made a program") {
  const Workspace workspace;
  workspace.script("made", "true");
  write_tree(workspace,
             "sh(make \"echo true >>made\")\nadd_test(use ./made)\nset_tests_properties(use PROPERTIES DEPENDS make)");
  const Words order = GENERATE(Words{"1", "2"}, Words{"2", "1"});
  for (const std::string& number : order) verb(workspace, {"run", "--shard", number + "/2", "--json", number});
  CHECK(verb(workspace, {"merge", "1", "2"}).status == 0);
}

TEST_CASE("--failed runs what a killed run never finished, and then forgets that run") {
  const Workspace workspace;
  const Words run{"run", "-j1", scripted(workspace, {"a", "b", "c"}, "true"),
                  workspace.script("points.t", "echo 1..1; echo ok 1 - x")};
  if (GENERATE(false, true)) REQUIRE(verb(workspace, run).status == 0);
  workspace.script("case.sh", "[ $1 = 0 ] && exit; " + stall_once + "; [ $1 = 2 ] || [ -e mended ]");
  interrupt_run(workspace, run, SIGKILL);
  const RunOutcome again = reported_by(workspace, run + Words{"--failed"});
  CHECK(again["S.b"].status == "failed");
  CHECK(again["S.c"].status == "passed");
  workspace.write("mended", "");
  check_verdicts(reported_by(workspace, {"run", run[2], "--failed"}), {{"S.b", "passed"}});
  CHECK(verb(workspace, run + Words{"--failed"}).status == 3);
}

TEST_CASE("--rerun-failed runs what a run that was cut off did not pass") {
  const Workspace workspace;
  write_tree(workspace,
             "sh(good true)\nsh(old \"test -e changed\")\nsh(new \"test ! -e changed\")\n"
             "sh(stalls \"test -e changed || exit 0; " +
                 stall_once + "; false\")");
  REQUIRE(verb(workspace, {"run"}).status == 1);
  workspace.write("changed", "");
  interrupt_run(workspace, {"run"}, GENERATE(SIGINT, SIGKILL));
  check_verdicts(
      reported_by(workspace, {"run", "--rerun-failed"}),
      {{"good", "filtered"}, {"old", "passed"}, {"new", "failed exit-code"}, {"stalls", "failed exit-code"}});
}

TEST_CASE("resume and show do not pass an older run off as one that never began") {
  const Workspace workspace;
  workspace.script("good", "true");
  const std::string config =
      "build = 'test ! -e broken || { " + stall_once + "; false; }'\n[[program]]\npath = 'good'\n";
  workspace.write("cordon.toml", config);
  REQUIRE(verb(workspace, {"run", "--build"}).status == 0);
  for (const char* const harmless : {"--help", "-N"}) verb(workspace, {"run", harmless});
  REQUIRE(verb(workspace, {"resume"}).status == 0);
  workspace.write("broken", "");
  SECTION("it was refused") {
    workspace.write("stalled", "");
    workspace.write("bad.toml", "program");
    CHECK(verb(workspace, {"run", GENERATE("--build", "--no-such-option", "absent", "bad.toml")}).status == 2);
  }
  SECTION("it was killed in its build") {
    const Remains remains;
    const Mailbox news(workspace, "news");
    Child cordon(cordon_command({"--build"}), workspace.path(), remains.environment());
    news.receive();
    kill(cordon.pid(), SIGKILL);
    cordon.wait();
  }
  check_refusal(verb(workspace, {"resume"}), "before its tests began");
  CHECK(verb(workspace, {"show"}).status == 1);
  CHECK(verb(workspace, {"resume", "--run", "1"}).status == 0);
  verb(workspace, {"run"});
  CHECK(verb(workspace, {"resume"}).status == 0);
}

TEST_CASE("a glob in args finds its files wherever cordon starts and the test runs") {
  const Workspace workspace;
  workspace.write("sub/data/a.txt", "BAD");
  workspace.script("sub/check", "! grep -qs BAD \"$@\"");
  const auto run_with = [&](const std::string& keys) {
    workspace.write("sub/cordon.toml", "[[program]]\npath = 'check'\n" + keys);
    return verb(workspace, {"run", "sub"});
  };
  CHECK(run_with("args = 'data/*.txt'").status == 1);
  CHECK(run_with("args = '*.txt'\ncwd = 'data'").status == 1);
  CHECK(run_with("args = 'data/*.txt'\ncwd = 'private'").status == 1);
  check_refusal(run_with("args = 'date/*.txt'"), "cordon.toml:3: args: no file matches date/*.txt");
  CHECK(contains(run_with("args = 'input_*'").out, "no file matches input_*"));
  CHECK(contains(run_with("args = '$MISSPELT_FOLDER'").out, "is not set"));
  CHECK(!contains(run_with("args = '${MISSPELT_FOLDER:-}'").out, "is not set"));
  workspace.script("sub/check", R"([ "$*" = 'a/*.txt --only=A/*.b [fast] 6' ])");
  CHECK(run_with(R"x(args = '"a/*.txt" --only=A/*.b [fast] $((2*3))')x").status == 0);
}

TEST_CASE("a script keeps its interpreter however it was saved, or is refused with the cure") {
  const Workspace workspace;
  const std::string mark = "\xef\xbb\xbf";
  const auto [bytes, verdict, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {mark + "#!/bin/sh -e\nfalse\necho done\n", "failed exit-code", ""},
      {mark + "set -e\nfalse\necho done\n", "failed exit-code", ""},
      {mark + "#!/usr/bin/env bash\r\nset -e\r\n[[ -x $0 ]]\r\n", "passed", ""},
      {"#!/bin/bash\nset -e\r\nfalse\r\necho done\r\n", "failed exit-code", ""},
      {mark + "#!/bin/bash\n[[ $BASH_SOURCE != $0 ]]\n", "unresolved spawn", "byte order mark"},
      {"#!/bin/bash\r\n[[ $BASH_SOURCE != $0 ]]\r\n", "unresolved spawn", "LF line ends"},
      {"\n #!/bin/sh -e\nfalse\necho done\n", "failed exit-code", ""},
      {mark + "#!/usr/bin/env perl\r\nexit 0;\r\n", "passed", ""},
      {"#!/usr/bin/env perl\r\nexit 3;\r\n", "failed exit-code", "3"},
      {"#!/bin/sh\ncat <<END\nHTTP/1.1 200 OK\r\nEND\n", "passed", ""},
      {"\n", "unresolved spawn", ""},
  }));
  CAPTURE(bytes);
  write_program(workspace, "test", bytes);
  const RunOutcome run = run_cordon(workspace, {"test"});
  CHECK(run["test"].verdict == verdict);
  CHECK(contains(run["test"].message, message));
}

TEST_CASE("a glob reports the programs that it cannot run, and passes over data") {
  const Workspace workspace;
  const fs::path folder = workspace.path() / "bin";
  workspace.write("cordon.toml", "[[program]]\npath = 'bin/*'\n");
  workspace.script("bin/good", "true");
  workspace.write("bin/data.txt", "data");
  workspace.write("bin/folder/file", "");
  workspace.write("bin/notes", "false");
  fs::copy_file(cordon_path(), folder / "binary");
  fs::permissions(folder / "binary", fs::perms::owner_read);
  workspace.write("bin/script", "#!/bin/sh\ntrue\n");
  fs::create_symlink("not-built", folder / "link");
  const RunOutcome run = run_cordon(workspace, {});
  const std::string unusable = "unresolved spawn";
  check_verdicts(run, {{"good", "passed"}, {"binary", unusable}, {"script", unusable}, {"link", unusable}});
  CHECK(contains(run["link"].message, "link to not-built"));
  CHECK(contains(run.out, "do not run: bin/notes\n"));
}

TEST_CASE("an unset variable on the command line drops no test") {
  const Workspace workspace;
  workspace.script("good", "true");
  workspace.script("bad", "false");
  for (const char* const option : {"--variant", "--state-dir", "--keep-env"})
    check_refusal(verb(workspace, {"run", option, "bad", "good"}), "takes the program bad for its value");
  check_refusal(verb(workspace, {"run", "good", "--json", "--fail-fast"}), "needs a file's name");
  check_refusal(verb(workspace, {"run", "good", ""}), "a path is empty");
  check_refusal(verb(workspace, {"run", "good", "--test-dir", ""}), "a path is empty");
}

TEST_CASE("every tree runs, and what has no effect gets a note") {
  const Workspace workspace;
  workspace.script("good", "true");
  workspace.write("failing/CTestTestfile.cmake", "add_test(bad false)");
  workspace.write("empty/CTestTestfile.cmake", "");
  CHECK(verb(workspace, {"run", "--test-dir", "failing", "--test-dir", "empty"}).status == 1);
  CHECK(contains(verb(workspace, {"run", "good", "empty"}).out, "empty has no tests"));
  CHECK(contains(verb(workspace, {"run", "good", "--", "--junit", "r.xml"}).out, "--junit comes after --"));
  workspace.write("cordon.toml",
                  "[[program]]\npath = 'good'\n[[override]]\nfilter = 'god'\n[[override]]\nfilter = 'good'");
  const std::string console = verb(workspace, {"run"}).out;
  CHECK(contains(console, "cordon.toml:4: this override's filter selects no case"));
  CHECK(!contains(console, "cordon.toml:6"));
}

TEST_CASE("no verb lets a case's name act as a workflow command of GitHub") {
  const Workspace workspace;
  workspace.script("t.t", "echo 1..1; echo 'not ok 1 - x##[error]text'");
  workspace.script("##[error]y", "true");
  REQUIRE(run_cordon(workspace, {"t.t"}).status == 1);
  for (const Words& verb : {Words{"history"}, Words{"show"}, Words{"list", "##[error]y"}, Words{"run", "##[error]z"}}) {
    CAPTURE(verb);
    Words command = verb;
    command.insert(command.begin(), cordon_path());
    const Finished done = workspace.execute(command, {"GITHUB_ACTIONS=true"});
    CHECK(contains(done.out + done.err, "##\\x5berror]"));
    CHECK_FALSE(contains(done.out + done.err, "##["));
  }
}

TEST_CASE("a dotted key of too many parts is refused, wherever it stands") {
  const Workspace workspace;
  const std::string part = GENERATE("a.", "\"a\\\".b\" . ", "'a'.");
  std::string key;
  for (int count = 0; count < 100'000; ++count) key += part;
  key += "z";
  for (const std::string& line :
       {key + " = 1", "[" + key + "]", "[[ " + key + " ]]", "env = { x = 1, " + key + " = 1 }"}) {
    workspace.write("cordon.toml", "timeout = 1\n" + line + "\n");
    const RunOutcome run = run_cordon(workspace, {});
    CHECK(run.status == 2);
    CHECK(contains(run.err, "cordon.toml:2: a dotted key may have at most 32 parts"));
  }
}

}  // namespace
}  // namespace cordon::testing
