#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_with(const Workspace& workspace, const std::string& config, const Words& arguments = {}) {
  workspace.write("cordon.toml", config);
  return run_cordon(workspace, arguments);
}

TEST_CASE("programs get their arguments, environment, folder, wrapper and tags") {
  const Workspace workspace;
  workspace.script("bin/a_test", R"sh(echo "$1|$COLOUR|${HOME-unset}|${PWD##*/}|$WRAPPED")sh");
  workspace.script("bin/b_test", "true");
  workspace.write("bin/notes_test", "not executable");
  const std::string config =
      "\xef\xbb\xbf"
      "env = {COLOUR = 'green'}\r\n\r\n[[program]]\r\npath = 'bin/*_test'\r\nargs = ['two $words']\r\ncwd = 'bin'\r\n"
      "env = {HOME = false}\r\nwrapper = 'env WRAPPED=yes'\r\ntags = ['quick']\r\n";
  const RunOutcome run = run_with(workspace, config, {"-k", "tag:quick"});
  check_verdicts(run, {{"a_test", "passed"}, {"b_test", "passed"}});
  CHECK(run.suites.at(0).name == "bin/a_test");
  CHECK(run["a_test"].out == "two $words|green|unset|bin|yes\n");
}

TEST_CASE("setup and teardown commands are stages") {
  const auto [setup, test, teardown, verdict,
              log] = GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
      {"true", "true", "true", "passed", "s t d "},
      {"false", "true", "true", "unresolved exit-code setup", "s d "},
      {"kill -SEGV $$", "true", "true", "unresolved crash setup", "s d "},
      {"exit 77", "true", "true", "skipped setup", "s d "},
      {"true", "true", "false", "unresolved exit-code teardown", "s t d "},
      {"true", "false", "false", "failed exit-code", "s t d "},
      {"sleep 600 & echo $! >$TMPDIR/pid", "kill -0 $(cat $TMPDIR/pid)", "kill $(cat $TMPDIR/pid)", "passed", "s t d "},
  }));
  const Workspace workspace;
  workspace.script("test", "printf 't ' >>log; " + test);
  const RunOutcome run = run_with(
      workspace,
      fmt::format("[[program]]\npath = 'test'\nsetup = 'printf \"s \" >>log; {}'\nteardown = 'printf \"d \" >>log; {}'",
                  setup, teardown),
      {"--no-rerun-alone"});
  check_verdicts(run, {{"test", verdict}});
  CHECK(workspace.read("log") == log);
}

TEST_CASE("a case keeps the grace period of its override") {
  const std::string isolation = GENERATE("case", "batch");
  const Workspace workspace;
  // The child tidies up a second after SIGTERM, which only the longer grace period allows.
  const std::string program = scripted(workspace, {"first", "slow"}, R"(
    [ $1 = 0 ] || { trap 'sleep 1; echo yes >tidied; exit' TERM; sleep 600 & wait; })");
  run_with(workspace,
           fmt::format(R"(
    timeout = '1s'
    grace = '100ms'
    program = [{{path = '{}'}}]
    override = [{{filter = 'S.slow', grace = '20s'}}])",
                       program),
           {"-j1", "--isolate", isolation, "--no-rerun-alone"});
  CHECK(workspace.read("tidied") == "yes\n");
}

TEST_CASE("overrides apply to the cases that their filters select") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"known", "mended", "shaky", "jailed", "slow"}, R"(
    case $1 in 0|3) false ;; 2) ! mkdir tried ;; 4) sleep 600 ;; esac)");
  const RunOutcome run = run_with(workspace, fmt::format(R"(
    program = [{{path = '{}'}}]
    override = [{{filter = 'S.known or S.mended', expect_failure = true}}, {{filter = 'S.shaky', retries = 1}},
                {{filter = 'S.jailed', quarantine = 'ticket 12'}}, {{filter = 'S.slow', timeout = '100ms'}}])",
                                                         program));
  check_verdicts(run, {{"S.known", "passed"},
                       {"S.mended", "failed unexpected-pass"},
                       {"S.shaky", "passed"},
                       {"S.jailed", "failed assertion"},
                       {"S.slow", "unresolved timeout test"}});
  CHECK(run["S.shaky"]["flaky"] == "true");
  const RunOutcome jailed = run_cordon(workspace, {"-k", "S.jailed"});
  CHECK(jailed.status == 0);
  CHECK(contains(jailed.out, "ticket 12"));
}

TEST_CASE("locks and slots keep cases apart") {
  const Workspace workspace;
  const std::string program =
      scripted(workspace, Words(8, "x"), "mkdir held && ls -R /usr/share/doc >/dev/null; rmdir held");
  const std::string claim = GENERATE("locks = ['folder']", "slots = 4", "serial_cases = true");
  CHECK(run_with(workspace, fmt::format("jobs = 4\n{}\n[[program]]\npath = '{}'", claim, program)).status == 0);
}

TEST_CASE("an unmet requirement filters its program, and says what is missing") {
  const Workspace workspace;
  workspace.script("test", "true");
  const std::string kind = GENERATE("program", "file", "variable");
  const RunOutcome run = run_with(workspace, fmt::format(R"(program = [
    {{path = 'unbuilt', requires = {{{} = 'NO_SUCH_THING'}}}},
    {{path = 'test', requires = {{program = 'sh', file = 'test', variable = 'PATH'}}}}])",
                                                         kind));
  check_verdicts(run, {{"unbuilt", "filtered requires"}, {"test", "passed"}});
  CHECK(contains(run["unbuilt"].message, "NO_SUCH_THING"));
  CHECK(run.status == 0);
}

TEST_CASE("a profile lies over the file, and the command line over both") {
  const Workspace workspace;
  workspace.script("test", "false");
  const std::string config = "retries = 1\nprogram = [{path = 'test'}]\n[profile.ci]\nretries = 2\nvariant = 'nightly'";
  CHECK(run_with(workspace, config)["test"].attempts.size() == 2);
  CHECK(run_cordon(workspace, {"--profile", "ci", "--junit", "out.xml"})["test"].attempts.size() == 3);
  CHECK(contains(workspace.read("out.xml"), "nightly"));
  CHECK(run_cordon(workspace, {"--profile", "ci", "--retries", "3"})["test"].attempts.size() == 4);
  CHECK(contains(run_cordon(workspace, {"--profile", "cj"}).err, "it has ci"));
}

TEST_CASE("--build runs the configured command before looking for programs") {
  const Workspace workspace;
  workspace.script("source", "true");
  CHECK(run_with(workspace, "build = 'cp source made'\nprogram = [{path = 'made'}]").status == 2);
  CHECK(run_cordon(workspace, {"--build"}).status == 0);
}

TEST_CASE("a mistake is named with its line") {
  const auto [line, complaint] = GENERATE(table<std::string, std::string>({
      {"timout = 3", "the nearest known one is 'timeout'"},
      {"arguments = []", "the nearest known one is 'args'"},
      {"timeout = 'soon'", "not a time"},
      {"retries = -1", "whole number"},
      {"isolate = 'thread'", "case, batch or program"},
      {"console = {pass = '('}", "missing )"},
      {"tags = [1]", "strings"},
      {"tags = ", "expected value"},
  }));
  const Workspace workspace;
  workspace.script("test", "touch ran");
  const RunOutcome run = run_with(workspace, "[[program]]\npath = 'test'\n" + line + "\n");
  INFO(run.err);
  CHECK(run.status == 2);
  CHECK(contains(run.err, "cordon.toml:3:"));
  CHECK(contains(run.err, complaint));
  CHECK_FALSE(exists(workspace.path() / "ran"));
}

}  // namespace
}  // namespace cordon::testing
