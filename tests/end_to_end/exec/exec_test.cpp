// What `cordon exec` gives its command, and what it passes on.
#include "exec.hpp"

#include <csignal>

namespace cordon::testing {
namespace {

TEST_CASE("exec passes on a plain program's exit status and streams, and adds nothing", "[exec]") {
  const int status = GENERATE(0, 3, 77, 99);
  const Workspace workspace;
  workspace.write("cordon.toml", "this is never read");
  const Finished run =
      exec(workspace, {"sh", "-c", R"(printf 'a\0\377\r\nb'; echo c >&2; exit $0)", std::to_string(status)});
  CHECK(run.status == status);
  CHECK(run.out == std::string("a\0\377\r\nb", 6));
  CHECK(run.err == "c\n");
  CHECK_FALSE(exists(workspace.path() / ".cordon"));
}

TEST_CASE("exec lends its command the caller's input, descriptors, folder and variables", "[exec]") {
  const Workspace workspace;
  workspace.script(
      "test", R"(cat; echo "$(pwd -P) ${TMPDIR-none} $COLOUR" >&5; echo b >&2; echo c; head -c 3000000 /dev/zero)");
  const Finished run = workspace.execute(
      {"sh", "-c", R"(echo a | "$0" exec -- ./test 5>five 2>&1 | cat)", cordon_path()}, {"TMPDIR", "COLOUR=green"});
  CHECK(run.out.substr(0, 6) == "a\nb\nc\n");
  CHECK(run.out.size() == 3'000'006);
  CHECK(workspace.read("five") == canonical(workspace.path()).string() + " none green\n");
}

TEST_CASE("exec passes output on while the command runs", "[exec]") {
  const Workspace workspace;
  const Mailbox seen(workspace, "seen");
  const Mailbox reply(workspace, "reply");
  Child cordon({"sh", "-c", R"("$0" exec -- sh -c 'echo early; read line <reply' >seen)", cordon_path()},
               workspace.path());
  CHECK(seen.receive() == "early");
  reply.send("go on");
  CHECK(cordon.wait().status == 0);
}

TEST_CASE("after a crash, exec runs the remaining cases but keeps them off standard output", "[exec]") {
  const Workspace workspace;
  const Finished run =
      exec(workspace, {subject("ctest_gtest"), "--gtest_filter=Fault.*:Small*", "--gtest_output=xml:r.xml"});
  CHECK(run.status == 99);
  CHECK(all_matches(run.out, R"((\[==========\] Running))").size() == 1);
  CHECK_FALSE(contains(run.out, "QuitsEarly"));
  CHECK(contains(run.err, "store_at_zero"));
  CHECK(contains(run.err, "# [ RUN      ] Fault.QuitsEarly"));
  CHECK(contains(run.err, "before the tests were done"));
  CHECK(cases_in_xml(workspace.read("r.xml")).size() == 4);
}

TEST_CASE("exec keeps a framework's own output, unless it is asked for the cases", "[exec]") {
  const Workspace workspace;
  const Words command{subject("ctest_catch2"), "passes*,#7*"};
  CHECK(exec(workspace, command).out == workspace.execute(command).out);
  const RunOutcome reported =
      outcome_of(workspace, verb(workspace, Words{"exec", "--json", "report.json", "--"} + command));
  check_verdicts(reported, {{"passes, with a comma", "passed"}, {"#7 starts with a hash", "passed"}});

  const Words listing{subject("ctest_catch2"), "--list-test-names-only"};
  const Finished bare = workspace.execute(listing);
  const Finished listed = exec(workspace, listing);
  CHECK(std::tie(listed.status, listed.out, listed.err) == std::tie(bare.status, bare.out, bare.err));
}

TEST_CASE("exec reports a hang's stack after SIGTERM, even if that comes twice", "[exec]") {
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox reply(workspace, "reply");
  const std::string program =
      scripted(workspace, {"hangs"},
               "trap 'echo >news; read line <reply; echo spared; exit' TERM; echo >news; sleep 300 & wait");
  Child cordon({cordon_path(), "exec", "--grace", "60s", "--", program}, workspace.path());
  news.receive();
  kill(cordon.pid(), SIGTERM);
  news.receive();
  kill(-cordon.pid(), SIGTERM);
  reply.send("go on");
  const Finished run = cordon.wait();
  CHECK(run.status == 128 + SIGTERM);
  CHECK(contains(run.out, "spared"));
  CHECK(contains(run.err, "Scripted::TestBody"));
}

TEST_CASE("exec names a mistake", "[exec]") {
  const auto [words, variable, status, reason] = GENERATE(table<Words, std::string, int, std::string>(
      {{{}, "A=1", 2, "cordon exec -- COMMAND"},
       {{"--", "no-such-command"}, "A=1", 2, "'no-such-command': it is not on the PATH"},
       {{"--", "./"}, "A=1", 2, "it is not a file"},
       {{"--", "true"}, "TEST_TIMEOUT=soon", 99, "TEST_TIMEOUT"},
       {{"--", "true"}, "XML_OUTPUT_FILE=/dev/null/r.xml", 99, "/dev/null"}}));
  const Finished run = verb(Workspace(), Words{"exec"} + words, {variable});
  CHECK(run.status == status);
  CHECK(contains(run.err, reason));
}

TEST_CASE("exec ends when nothing reads its output any more") {
  const Finished finished =
      Workspace().execute({"/bin/sh", "-c", "timeout -s KILL 60 \"$0\" exec -- yes | head -n 1", cordon_path()});
  CHECK(finished.out == "y\n");
  CHECK(contains(finished.err, "cancelled"));
}

}  // namespace
}  // namespace cordon::testing
