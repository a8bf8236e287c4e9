// --changed: what counts as a case's input, and what cannot be seen.
#include "changed.hpp"

namespace cordon::testing {
namespace {

struct WayOfUse {
  std::string name;
  std::string preparation;
  std::string command;
  std::string breakage;
};

// Each works in a folder of its own, which holds a good `data` and an empty `sub`.
std::vector<WayOfUse> ways_of_use() {
  const std::string uses = subject("uses");
  const std::string spoil = "echo bad >data";
  return {
      {"static", "", subject("uses_static") + " read data", spoil},
      {"sanitized", "", subject("uses_sanitized") + " thread data", spoil},
      {"daemon", "", uses + " daemon data", spoil},
      {"at", "", uses + " at sub", spoil},
      {"chdir", "", "cd sub && grep -q good ../data", spoil},
      {"same_size_and_time", "touch -d 2001-01-01 data", "grep -q good data",
       "echo evil >data; touch -d 2001-01-01 data"},
      {"time_for_contents", "touch -d 2001-01-01 data; cp data copy",
       "if test data -nt copy; then grep -q good data; else grep -q good copy; fi", "echo evil >data"},
      {"missing", "", "test ! -e sub/veto", "touch sub/veto"},
      {"missing_folder", "", "test ! -e far/veto", "mkdir far; touch far/veto"},
      {"size", "", "test -s data", ": >data"},
      {"mode", "chmod +x data", "test -x data", "chmod -x data"},
      {"listing", "", "test -z \"$(ls sub)\"", "touch sub/new"},
      {"listed_kind", "touch sub/f", "find sub -type f | grep -q .", "rm sub/f; mkfifo sub/f"},
      {"overwritten_mode", "echo true >run; chmod +x run", "echo true >run; ./run", "chmod -x run"},
      {"middle_link", "mkdir -p a/in b/in; cp data a; ln -s a/in link", "grep -q good link/../data",
       "ln -sfn b/in link"},
      {"link_text", "ln -s one link", "test $(readlink link) = one", "ln -sfn two link"},
      {"proc_cwd", "", "grep -q good /proc/self/cwd/data", spoil},
      {"standard_input", "", "grep -q good /dev/stdin <data", spoil},
      {"link_from_tmpdir", "", "ln -s $PWD/data $TMPDIR/x && grep -q good $TMPDIR/x", spoil},
      {"interpreter", "cp /bin/true tool; echo '#! ./tool' >run; chmod +x run", "./run", "cp /bin/false tool"},
      {"search_path", "", "PATH=$PWD/sub:$PATH; grep -q good data", "cp /bin/false sub/grep"},
      {"library", "cp " + subject("answer_1/libanswer.so") + " .", "LD_LIBRARY_PATH=. " + subject("linked_answer"),
       "cp " + subject("answer_2/libanswer.so") + " ."},
      {"output_blocked", "", "echo good >made && grep -q good made", "rm made; mkdir made"},
  };
}

TEST_CASE("--changed follows each way of using a file, and only contents count") {
  const Workspace workspace;
  std::map<std::string, std::string> commands;
  std::string breakages;
  for (const WayOfUse& way : ways_of_use()) {
    shell(workspace, fmt::format("mkdir -p {0}/sub; cd {0}; echo good >data; {1}", way.name, way.preparation));
    commands[way.name] = fmt::format("cd {}; {}", way.name, way.command);
    breakages += fmt::format("(cd {}; {})\n", way.name, way.breakage);
  }
  write_commands(workspace, commands);
  REQUIRE(run_changed(workspace).status == 0);

  // As in a fresh checkout, with the state folder restored.
  shell(workspace, "for old in * .cordon; do mv $old old; cp -dR --preserve=mode old $old; rm -r old; done");
  shell(workspace, "touch -d 2001-01-01 time_for_contents/data");
  const ChangedRun again = run_changed(workspace);
  CHECK(again.ran() == "");
  CHECK(again.unchanged == commands.size());
  CHECK(again.status == 0);

  shell(workspace, breakages);
  const ChangedRun broken = run_changed(workspace);
  CHECK(broken.unchanged == 0);
  for (const auto& [name, verdict] : broken.verdicts()) CHECK(name + " " + verdict == name + " failed exit-code");
}

TEST_CASE("--changed follows a script whose text cordon passes to the shell") {
  const Workspace workspace;
  workspace.write("crlf", "#!/bin/sh\r\nexit 0\r\n");
  workspace.write("marked", "\xef\xbb\xbf#!/bin/sh\nexit 0\n");
  shell(workspace, "chmod +x crlf marked");
  const Words scripts{"crlf", "marked"};
  REQUIRE(run_changed(workspace, scripts).status == 0);
  CHECK(run_changed(workspace, scripts).unchanged == 2);
  shell(workspace, "sed -i 's/exit 0/exit 1/' crlf marked");
  check_verdicts(run_changed(workspace, scripts), {{"crlf", "failed exit-code"}, {"marked", "failed exit-code"}});
}

TEST_CASE("--changed sees a write through a mapping, which leaves no new time on tmpfs") {
  const Workspace workspace;
  const std::string data = "/dev/shm/" + workspace.path().filename().string();
  if (workspace.execute({"sh", "-c", "echo good >" + data}).status != 0) skip("/dev/shm cannot be written");
  const std::unique_ptr<const char, int (*)(const char*)> removal(data.c_str(), unlink);
  write_commands(workspace, {{"spoils", subject("uses") + " map " + data}});
  check_verdicts(run_changed(workspace), {{"spoils", "passed"}});
  check_verdicts(run_changed(workspace), {{"spoils", "failed exit-code"}});
}

TEST_CASE("--changed runs a case that may end differently for reasons that it cannot compare") {
  const Workspace workspace;
  shell(workspace, "echo good >data; echo 0 >count; touch spent; mkfifo pipe; truncate -s 65M large");
  const std::string sockets = subject("sockets");
  write_commands(
      workspace,
      {{"own_files", "echo x >out; cat out; mkdir $TMPDIR/d; cp data $TMPDIR/d; echo x >>log; rm $(mktemp -p .)"},
       {"own_process", "kill -0 $$; cat /proc/self/status /dev/null"},
       {"own_socket", sockets + " hold $TMPDIR/s -- true"},
       {"rewrites", "n=$(cat count); echo $((n + 1)) >count"},
       {"appends", "echo x >>tally; cat tally"},
       {"large", ": <>large"},
       {"network", sockets + " hold 0 -- true; true"},
       {"datagram", subject("uses") + " datagram"},
       {"outside_process", fmt::format("kill -0 {}", getpid())},
       {"outside_status", fmt::format("cat /proc/{}/comm", getpid())},
       {"pipe", ": <>pipe"},
       {"uring", subject("uses") + " uring"},
       {"uptime", "cat /proc/sys/kernel/random/uuid"},
       {"skipped", "exit 77"},
       {"exempt", "true"}},
      "[[override]]\nfilter = 'exempt'\nalways_run = true");
  const std::string doubtful =
      "appends datagram exempt large network outside_process outside_status pipe rewrites skipped uptime uring";
  REQUIRE(run_changed(workspace).status == 0);
  CHECK(run_changed(workspace).ran() == doubtful);
  CHECK(run_changed(workspace).ran() == doubtful);
  const std::string reasons = verb(workspace, {"list", "--changed", "-v"}).out;
  CHECK(contains(reasons, "exempt  because always_run is set"));
  CHECK(contains(reasons, "/count changed while it ran"));
  CHECK(!contains(reasons, "own_files"));
}

TEST_CASE("--changed does not keep a pass whose input changed under it") {
  const Workspace workspace;
  workspace.write("data", "bad");
  write_commands(workspace, {{"racy", ": <data; : >opened; until test -e go; do sleep 0.01; done; grep -q good data"}});
  Child cordon(cordon_command({"--changed"}), workspace.path());
  REQUIRE(eventually([&] { return exists(workspace.path() / "opened"); }));
  shell(workspace, "echo good >data; touch go");
  REQUIRE(with_unchanged(workspace, cordon.wait()).status == 0);
  shell(workspace, "printf bad >data");
  CHECK(contains(verb(workspace, {"list", "--changed", "-v"}).out, "changed while it ran"));
}

TEST_CASE("recording changes no verdict") {
  const Workspace workspace;
  workspace.write("data", "good");
  write_commands(workspace, {{"signals", subject("uses") + " signals data"}, {"filter", subject("uses") + " filter"}});
  check_verdicts(run_changed(workspace), {{"signals", "passed"}, {"filter", "passed"}});
  CHECK(run_changed(workspace)["filter"].verdict == "passed");
}

// A shell's handler for SIGCHLD has no SA_RESTART.
#ifdef __x86_64__
TEST_CASE("recording survives the signals of a script's children") {
  const Workspace workspace;
  workspace.script("busy", "set -e; for n in $(seq 200); do true & test -e busy; test -e busy; done; wait");
  CHECK(run_changed(workspace, {"busy"})["busy"].checks == Words());
  CHECK(run_changed(workspace, {"busy"}).unchanged == 1);
}
#endif

TEST_CASE("--changed runs everything where it cannot record") {
  const Workspace workspace;
  workspace.script("inner", "true");
  // Only one listener can watch a process, so the inner cordon gets none.
  for (int round = 0; round < 2; ++round) {
    const Finished run = workspace.execute(Words{subject("uses"), "under"} + cordon_command({"--changed", "inner"}));
    CHECK(contains(run.out + run.err, "inputs cannot be recorded here"));
    check_verdicts(outcome_of(workspace, run), {{"inner", "passed"}});
  }
}

}  // namespace
}  // namespace cordon::testing
