// What a sandboxed case cannot reach, and what the next one cannot see.
#include <csignal>

#include "isolation/sandbox/landlock.hpp"
#include "site.hpp"

namespace cordon::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a write outside is refused, and one to the working folder or /tmp is thrown away") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  const std::string launch = GENERATE("auto", "exec");
  const Workspace elsewhere;
  permissions(elsewhere.path(), fs::perms::all);
  elsewhere.write("data", "seen");
  site.write("source/main.c", "original");
  site.write(site.outside() + "/precious", "original");
  const std::string mark = site.path().filename().string() + "-mark";
  const std::string program = site.cases(
      {"a", "b", "c"}, fmt::format(R"sh(
    refused touch {0}/new
    refused rm {0}/precious
    refused chmod 0 {0}/precious
    refused sh -c 'echo >{0}/precious'
    [ "$(cat {1}/data source/main.c)" = seenoriginal ]
    for file in {2} /tmp/{2} /dev/shm/{2} "$TMPDIR/{2}" "$TMPDIR{2}"; do
      refused test -e "$file"
      echo >"$file"
    done
    [ "$(pwd -P)" = {3} ]
    rm -r source gtest_scripted)sh",
                                   site.outside(), elsewhere.path().string(), mark, canonical(site.path()).string()));
  const RunOutcome run = site.run({program, "--sandbox", "-j1", "--launch", launch});
  check_all_pass(run);
  CHECK(was_forked(run["S.c"]) == (launch == "auto"));
  CHECK(site.read("source/main.c") == "original");
  CHECK(site.read(site.outside() + "/precious") == "original");
  for (const fs::path folder : {site.path().c_str(), "/tmp", "/dev/shm"}) CHECK_FALSE(exists(folder / mark));
  CHECK_FALSE(fs::exists(site.outside() + "/new"));
}

TEST_CASE("an outside listener cannot be reached, unless it is opened") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  const Listener port;
  const Listener nearby(site.path() / "nearby");
  const Listener far(site.outside() + "/far");
  const std::string sockets = site.program("sockets");
  for (const Listener* const listener : {&port, &nearby, &far}) {
    if (listener == &far && landlock::version() < landlock::sockets_since) continue;
    CAPTURE(listener->address());
    const std::string script = site.script("reach", fmt::format("exec {} reach {}", sockets, listener->address()));
    check_verdicts(site.run({script, "--sandbox"}), {{"reach", "failed exit-code"}});
    CHECK_FALSE(listener->was_reached());
    const std::string opening = listener == &port ? "--sandbox-network" : "--sandbox-write=" + listener->address();
    check_all_pass(site.run({script, "--sandbox", opening}));
    CHECK(listener->was_reached());
  }
}

TEST_CASE("twenty cases hold one port and one path at once, and twenty more after them") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  constexpr std::size_t together = 20;
  const Mailbox news(site, site.outside() + "/news");
  const Mailbox go(site, site.outside() + "/go");
  const Listener taken;
  Words names;
  for (std::size_t number = 0; number < 2 * together; ++number) names.push_back(std::to_string(number));
  const std::string program = site.cases(
      names, fmt::format("exec {0} hold {1} /tmp/{2}.sock here.sock -- sh -c 'echo >{3}/news; head -c1 {3}/go'",
                         site.program("sockets"), taken.address(), site.path().filename().string(), site.outside()));
  Child cordon(site.command({program, "--sandbox", "--sandbox-write", site.outside(), "-j20"}), site.path());
  for (int wave = 0; wave < 2; ++wave) {
    for (std::size_t count = 0; count < together; ++count) news.receive();
    for (std::size_t count = 0; count < together; ++count) go.send("");
  }
  const RunOutcome run = outcome_of(site, cordon.wait());
  check_all_pass(run);
  CHECK(run.verdicts().size() == names.size());
  CHECK_FALSE(taken.was_reached());
}

TEST_CASE("a case that signals its parent cannot stop the run") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  const std::string launch = GENERATE("auto", "exec");
  const Child bystander({"sleep", "600"}, site.path());
  const std::string program = site.cases({"term", "stop", "kill", "after"}, fmt::format(R"sh(
    parent=$(cut -d' ' -f4 /proc/$PPID/stat)
    refused kill -0 {}
    case $1 in
      0) kill -TERM $parent; kill -INT $parent; kill -HUP $parent ;;
      1) kill -STOP $parent ;;
      2) kill -KILL $parent ;;
    esac)sh",
                                                                                        bystander.pid()));
  check_all_pass(site.run({program, "--sandbox", "-j1", "--launch", launch}));
}

TEST_CASE("a sandboxed case is its own user, has no privileges, and takes signals as usual") {
  require_namespaces();
  const User user = GENERATE(from_range(users()));
  const Site site(user);
  const std::string powers = site.script("powers", fmt::format(R"sh(
    set -ex
    [ $(id -u) = {} -a $$ != 1 ]
    [ $(grep -cE '^Cap(Inh|Prm|Eff|Bnd|Amb):\s0+$|^NoNewPrivs:\s1|^Seccomp:\s2' /proc/self/status) = 7 ]
    [ ! -w /proc/sys/kernel/hostname -a ! -w /sys/kernel ]
    [ -z "$(find /dev -type b 2>/dev/null)" ]
    echo >/dev/null >/dev/stdout
    unshare -U true 2>&1 | grep 'not permitted')sh",
                                                               user == User::current ? geteuid() : 65534));
  const RunOutcome run = site.run({powers, site.script("signalled", "kill -TERM $$; exit 0"), "--sandbox"});
  check_verdicts(run, {{"powers", "passed"}, {"signalled", "unresolved crash"}});
}

TEST_CASE("the next case finds no process and no IPC object of the last") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  const std::string program = site.cases({"0", "1", "2", "3", "4", "5"}, R"sh(
    refused pgrep sleep
    refused sh -c 'ipcs | grep ^0x'
    [ -z "$(ls /dev/mqueue)" ]
    case $1 in
      0) ipcmk -M 4096 ;;
      1) ipcmk -S 1 ;;
      2) ipcmk -Q ;;
      3) touch /dev/mqueue/queue ;;
      4) setsid sleep 600 & ;;
    esac)sh");
  check_all_pass(site.run({program, "--sandbox", "-j1"}));
}

TEST_CASE("a case that locks the folder around its TMPDIR does not harm the next") {
  require_namespaces();
  const Site site(users().back());
  check_all_pass(site.run({site.cases({"a", "b"}, "touch $TMPDIR/own; chmod 0 $TMPDIR/.."), "--sandbox", "-j1"}));
}

TEST_CASE("root can bind a low port in its sandbox") {
  if (geteuid() != 0) skip("it needs root");
  require_namespaces();
  const Site site;
  check_all_pass(site.run({site.script("binds", subject("sockets") + " hold 987 -- true"), "--sandbox"}));
}

TEST_CASE("a working folder with a mount in it takes writes too") {
  require_namespaces();
  const Site site;
  site.write("plain/file", "plain");
  site.write("deep/mounted/hidden", "");
  const std::string program = site.cases({"a", "b"}, R"sh(
    [ "$(cat plain/file deep/mounted/file)" = plainmounted ]
    refused ls new deep/new
    touch new deep/new
    echo >plain/file >deep/mounted/file)sh");
  const Words with_mount{"unshare",
                         "-Urm",
                         "sh",
                         "-c",
                         "mount -t tmpfs none deep/mounted && printf mounted >deep/mounted/file && exec \"$@\"",
                         "sh"};
  check_all_pass(site.run({program, "--sandbox", "-j1"}, with_mount));
  CHECK(site.read("plain/file") == "plain");
}

TEST_CASE("cordon.toml sandboxes some cases, and opens paths for them") {
  require_namespaces();
  const Site site;
  site.cases({"free", "held", "free_too", "opened"}, "touch left$1 out/left$1");
  site.write("out/keep", "");
  site.write("cordon.toml", R"(
    [[program]]
    path = "gtest_scripted"
    sandbox = true
    [[override]]
    filter = "S.free*"
    sandbox = false
    [[override]]
    filter = "S.opened"
    sandbox_write = "out")");
  check_all_pass(site.run({"-j1"}));
  CHECK(site.execute({"sh", "-c", "echo left* out/left*"}).out == "left0 left2 out/left0 out/left2 out/left3\n");
}

TEST_CASE("--artifacts keeps what a failed case wrote in its sandbox") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  const std::string program =
      site.cases({"passes", "fails"}, "echo $1 | tee log$1 /dev/shm/part >$TMPDIR/own; exit $1");
  const RunOutcome run = site.run({program, "--sandbox", "-j1", "--artifacts", "kept"});
  CHECK(run["S.passes"]["artifacts"] == "");
  const std::string kept = run["S.fails"]["artifacts"];
  const std::string folder = kept + "/written" + canonical(site.path()).string();
  CHECK(site.read(folder + "/log1") + site.read(kept + "/written/dev/shm/part") + site.read(kept + "/tmp/own") ==
        "1\n1\n1\n");
  CHECK_FALSE(fs::exists(folder + "/log0"));
}

TEST_CASE("nothing of a sandbox outlives a killed controller") {
  require_namespaces();
  const Remains remains;
  const Site site;
  const Mailbox news(site, "news");
  const std::string script = site.script("waits", "setsid sleep 600 & echo >news; sleep 600");
  const int signal = GENERATE(SIGINT, SIGKILL);
  Child cordon(site.command({script, "--sandbox", "--sandbox-write=news", "--grace=0.1"}), site.path(),
               remains.environment());
  news.receive();
  kill(cordon.pid(), signal);
  const RunOutcome run = outcome_of(site, cordon.wait());
  if (signal == SIGINT) check_verdicts(run, {{"waits", "unresolved cancelled"}});
  CHECK(eventually([&] { return remains.list().empty(); }));
}

}  // namespace
}  // namespace cordon::testing
