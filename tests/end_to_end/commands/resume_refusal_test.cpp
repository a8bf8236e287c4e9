// What keeps cordon resume from finishing a run.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("resume refuses a program that now lists fewer cases, and loses nothing") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Workspace workspace;
  const std::string program =
      scripted(workspace, {"a", "b"}, "echo $1 >>log; [ $1 = 0 ] && exit; " + stall_once + "; false");
  interrupt_run(workspace, {"run", program, "-j1", "--no-rerun-alone"}, signal);
  const Finished refused = verb(workspace, {"resume"}, {"GTEST_FILTER=S.a"});
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, "gtest_scripted had 2 cases to run, and has 1 now"));
  check_verdicts(reported_by(workspace, {"resume"}), {{"S.a", "passed"}, {"S.b", "failed assertion"}});
  CHECK(workspace.read("log") == "0\n1\n1\n");
}

TEST_CASE("resume sees a program behind a script or a shell command, and an entry's environment") {
  const auto [changed, complaint] = GENERATE(table<std::string, std::string>(
      {{"wrapped", "wrapped changed"}, {"named", "named changed"}, {"", "properties or selection changed"}}));
  const Workspace workspace;
  workspace.script("wrapper", "\"$@\"");
  for (const char* const name : {"wrapped", "named"}) workspace.script(name, "true");
  const std::string tests =
      "add_test(a ./wrapper ./wrapped)\nsh(b \"./named --all\")\nsh(c \"" + stall_once + "\" ENVIRONMENT ";
  write_tree(workspace, tests + "X=1)");
  interrupt_run(workspace, {"run"}, SIGINT);
  changed.empty() ? write_tree(workspace, tests + "X=2)") : void(workspace.script(changed, "false"));
  CHECK(contains(verb(workspace, {"resume"}).err, complaint));
}

TEST_CASE("resume refuses a run whose entry names another program, or whose settings have changed") {
  const Workspace workspace;
  workspace.script("old", "true");
  workspace.script("new", "false");
  workspace.script("stalls", stall_once);
  const auto define = [&](const std::string& name) {
    write_tree(workspace, fmt::format("add_test(a ./{})\nadd_test(b ./stalls)", name));
    workspace.write("cordon.toml", fmt::format("[[program]]\npath = '{}'\n[[program]]\npath = 'stalls'", name));
  };
  const auto [path, complaint] = GENERATE(
      table<std::string, std::string>({{".", "new was not the program of a"}, {"cordon.toml", "cordon.toml changed"}}));
  define("old");
  interrupt_run(workspace, {"run", path, "-j1"}, SIGINT);
  define("new");
  const Finished refused = verb(workspace, {"resume"});
  INFO(refused.err);
  CHECK(contains(refused.err, complaint));
}

TEST_CASE("resume refuses a changed program by name, and loses nothing") {
  namespace fs = std::filesystem;
  const Workspace workspace;
  const std::string changed = GENERATE("binary", "script", "libanswer.so", "read.sh");
  fs::copy_file(subject("linked_answer"), workspace.path() / "binary");
  fs::copy_file(subject("answer_1/libanswer.so"), workspace.path() / "libanswer.so");
  workspace.script("script", "echo script >>log");
  workspace.write("read.sh", stall_once);
  write_tree(workspace,
             "add_test(binary ./binary)\nadd_test(script env A=1 ./script)\nadd_test(read bash -o pipefail read.sh)");
  const Words libraries{"LD_LIBRARY_PATH=" + workspace.path().string()};
  interrupt_run(workspace, {"run"}, SIGKILL, libraries);

  const fs::path file = workspace.path() / changed;
  fs::rename(file, workspace.path() / "before");
  fs::copy_file(subject("answer_2/libanswer.so"), file);
  const Finished refused = verb(workspace, {"resume"}, libraries);
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, ": " + changed + " changed"));

  fs::copy_file(workspace.path() / "before", file, fs::copy_options::overwrite_existing);
  check_verdicts(reported_by(workspace, {"resume"}, libraries),
                 {{"binary", "passed"}, {"script", "passed"}, {"read", "passed"}});
  CHECK(workspace.read("log") == "script\n");
}

TEST_CASE("resume refuses a run that is going, one whose tests differ, and no run at all") {
  const Remains remains;
  const Workspace workspace;
  CHECK(verb(workspace, {"resume"}).status == 2);
  const Mailbox news(workspace, "news");
  write_tree(workspace, "sh(a \"" + stall_once + "\")");
  Child cordon(cordon_command({}), workspace.path(), remains.environment());
  news.receive();
  CHECK(contains(verb(workspace, {"resume"}).err, "run 1 is still going"));
  kill(cordon.pid(), SIGINT);
  cordon.wait();
  write_tree(workspace, "sh(b true)");
  CHECK(contains(verb(workspace, {"resume"}).err, "selection changed"));
}

}  // namespace
}  // namespace cordon::testing
