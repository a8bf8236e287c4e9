// Where the machine or the command line does not allow a sandbox, nothing runs unconfined in silence.
#include "isolation/sandbox/landlock.hpp"
#include "site.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("without namespaces, a sandbox is refused before any test runs") {
  const Site site(GENERATE(from_range(users())));
  const Words container{site.program("strict_container")};
  site.script("marks", "touch ran");
  site.write("cordon.toml", "[[program]]\npath = 'marks'\nsandbox = true");
  for (const Words& arguments : {Words{"marks", "--sandbox"}, Words{}}) {
    const RunOutcome run = site.run(arguments, container);
    CHECK(run.status == 2);
    for (const char* const part : {"creating namespaces: Operation not permitted", "To allow them", "best-effort"}) {
      CHECK(contains(run.err, part));
    }
    CHECK_FALSE(exists(site.path() / "ran"));
  }
  check_all_pass(site.run({"--sandbox=off"}, container));
  CHECK(exists(site.path() / "ran"));
}

TEST_CASE("a best-effort sandbox uses Landlock and seccomp, and says what it left out") {
  const Site site(GENERATE(from_range(users())));
  const Child bystander({"sleep", "600"}, site.path());
  const auto if_since = [](long version, const std::string& command) {
    return landlock::version() >= version ? command : ":";
  };
  site.write("out/keep", "");
  const std::string program = site.cases(
      {"a", "b"}, fmt::format(R"sh(
    grep -E '^CapEff:\s0+$' /proc/self/status
    touch out/left$1 "$TMPDIR/own"
    echo >/dev/null
    {}
    {}
    {})sh",
                              if_since(1, "refused touch left " + site.outside() + "/left"),
                              if_since(2, "mkdir $TMPDIR/sub; ln $TMPDIR/own $TMPDIR/sub"),
                              if_since(landlock::scopes_since, fmt::format("refused kill -0 {}", bystander.pid()))));
  const RunOutcome run =
      site.run({program, "--sandbox=best-effort", "--sandbox-write=out"}, {site.program("strict_container")});
  check_all_pass(run);
  CHECK(contains(run.out + run.err, "Left out: the throw-away layer; a private /tmp and /dev/shm; a private network"));
  CHECK(exists(site.path() / "out/left1"));
  CHECK(std::filesystem::is_empty(site.outside()));
}

TEST_CASE("a best-effort sandbox is a whole one where it can be") {
  require_namespaces();
  const Site site;
  const RunOutcome run = site.run({site.script("writes", "touch left"), "--sandbox=best-effort"});
  check_all_pass(run);
  CHECK_FALSE(contains(run.out + run.err, "Left out"));
  CHECK_FALSE(exists(site.path() / "left"));
}

TEST_CASE("a mistake in a sandbox's or a limit's option is named") {
  const auto [arguments, words] = GENERATE(table<Words, std::string>({
      {{"--sandbox=yes"}, "on|best-effort|off"},
      {{"--sandbox", "--sandbox-write=absent"}, "absent: No such file"},
      {{"--sandbox", "--sandbox-write=/"}, "all of /"},
      {{"--sandbox-network"}, "need --sandbox"},
      {{"--memory=512"}, "512M"},
      {{"--memory=lots"}, "not a size"},
      {{"--processes=-1"}, "--processes"},
      {{"--keep-env=A=b"}, "cannot name a variable"},
  }));
  const Site site;
  const RunOutcome run = site.run(Words{site.script("passes", "true")} + arguments);
  INFO(run.err);
  CHECK(run.status == 2);
  CHECK(contains(run.err, words));
}

TEST_CASE("the doctor tells what is lacking, its cost and its fix") {
  const Workspace workspace;
  const Finished strict = workspace.execute({subject("strict_container"), cordon_path(), "doctor"}, {"PATH=/nowhere"});
  CHECK(strict.status == 0);
  for (const char* const part :
       {"lacking  ptrace", "lacking  namespaces", "lacking  debuggers", "no stacks", "fix: install gdb"}) {
    CHECK(contains(strict.out, part));
  }
  CHECK(contains(workspace.execute({cordon_path(), "doctor"}).out, "ok       namespaces") == can_make_namespaces());
}

}  // namespace
}  // namespace cordon::testing
