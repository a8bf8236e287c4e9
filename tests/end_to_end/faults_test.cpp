// cordon stays responsive and tidy when the machine, a reader or cordon itself misbehaves.
#include <sys/resource.h>

#include "support/runs.hpp"

namespace cordon::testing {
namespace {

std::set<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  return {std::filesystem::directory_iterator(folder), {}};
}

bool is_gone(pid_t process) { return process_info(process).value_or(ProcessInfo{.state = 'Z'}).has_ended(); }

TEST_CASE("a run removes what dead runs have left, and nothing else") {
  const Remains remains;
  const Workspace workspace;
  const Workspace temporary;
  const Words environment{"TMPDIR=" + temporary.path().string()};
  const Mailbox news(workspace, "news");
  const Words waiting{cordon_path(), "run", "--no-history", workspace.script("waits", "echo $$ >news; exec sleep 300")};
  const Child living(waiting, workspace.path(), environment);
  news.receive();
  std::string look_alike = files_in(temporary.path()).begin()->filename();
  look_alike.back() = look_alike.back() == 'a' ? 'b' : 'a';
  for (const std::string& name : {look_alike, std::string("cordon-backup")}) temporary.write(name + "/notes", "mine");
  const std::set<std::filesystem::path> to_keep = files_in(temporary.path());

  Child killed(waiting, workspace.path(), environment);
  const pid_t executor = executor_above(std::stoi(news.receive()));
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const pid_t process : {executor, killed.pid()}) kill(process, signal);
  }
  REQUIRE(eventually([&] { return is_gone(executor); }));
  REQUIRE(files_in(temporary.path()).size() == to_keep.size() + 1);
  const std::filesystem::path abandoned_report = make_locked_file(workspace.path(), "testing").path;
  const LockedPath growing_report = make_locked_file(workspace.path(), "testing");

  CHECK(run_cordon(workspace, {"/bin/true"}, environment).status == 0);
  CHECK(files_in(temporary.path()) == to_keep);
  CHECK_FALSE(exists(abandoned_report));
  CHECK(exists(growing_report.path));
}

TEST_CASE("after a fault in cordon, the reports are written and the run can be resumed") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  Child cordon(cordon_command({scripted(workspace, {"a", "b", "c"}, "[ $1 = 1 ] || exit 0; " + stall_once), "-j1"}),
               workspace.path(), remains.environment());
  const pid_t executor = executor_above(std::stoi(news.receive()));
  // That leaves room for a report, but not for starting another executor.
  const std::vector<int> open = numbered_entries(fmt::format("/proc/{}/fd", cordon.pid()));
  int most = 0;
  for (int free = 0; free < 4; ++most) free += std::ranges::count(open, most) == 0 ? 1 : 0;
  const rlimit descriptors{static_cast<rlim_t>(most), static_cast<rlim_t>(most)};
  REQUIRE(prlimit(cordon.pid(), RLIMIT_NOFILE, &descriptors, nullptr) == 0);
  kill(executor, SIGKILL);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(run.status == 70);
  CHECK(contains(run.err, "Too many open files"));
  check_verdicts(run, {{"S.a", "passed"}, {"S.b", "unresolved executor-lost"}, {"S.c", "blocked cancelled"}});
  CHECK(remains.list() == Words{});
  CHECK(reported_by(workspace, {"resume"}).status == 0);
}

TEST_CASE("with no room for another process, the run goes on with fewer slots") {
  if (geteuid() != 0) skip("only root can become a user who has no other process");
  const Workspace workspace;
  // That user may be unable to reach the build.
  const std::filesystem::path prefix = std::filesystem::canonical(cordon_path()).parent_path().parent_path();
  for (const char* const part : {"bin", "lib", "libexec/cordon"}) copy_tree(prefix / part, workspace.path() / part);
  Words command{
      "/usr/bin/setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", "prlimit",           "--nproc=9",
      "bin/cordon",       "run",           "-j8",           "--no-history",   "--json=report.json"};
  for (const std::string& name : numbered_names(12)) command.push_back(workspace.script(name, "exec sleep 0.1"));
  workspace.execute({"/bin/chmod", "-R", "a+rwX", "."});
  const RunOutcome run = outcome_of(workspace, workspace.execute(command, {"TMPDIR=/tmp"}));
  INFO(run.out << run.err);
  CHECK(run.status == 0);
  CHECK(run.verdicts().size() == 12);
  CHECK(contains(run.out, "no room for another executor"));
}

TEST_CASE("an executor whose reports are not read still hears a signal, and times no case out") {
  const bool is_signalled = GENERATE(true, false);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox go(workspace, "go");
  workspace.script("loud", "echo $$ >news; read word <go; seq 100000");
  Child cordon(cordon_command({"loud", "--live", "--timeout=2s"}), workspace.path(), remains.environment());
  const pid_t executor = executor_above(std::stoi(news.receive()));
  kill(cordon.pid(), SIGSTOP);
  go.send("");
  const auto timeout_is_past = std::chrono::steady_clock::now() + std::chrono::milliseconds(2500);
  if (is_signalled) {
    REQUIRE(eventually(
        [&] { return number_after(read_file(fmt::format("/proc/{}/io", executor)).value_or(""), "wchar:") > 30'000; }));
    kill(executor, SIGTERM);
    CHECK(eventually([&] { return is_gone(executor); }));
  } else {
    std::this_thread::sleep_until(timeout_is_past);
  }
  kill(cordon.pid(), SIGCONT);
  check_verdicts(outcome_of(workspace, cordon.wait()),
                 {{"loud", is_signalled ? "unresolved executor-lost" : "passed"}});
}

TEST_CASE("a signal ends a hook that hangs after the tests") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  write_tree(workspace, "sh(only true)");
  workspace.write("CTestCustom.cmake", "set(CTEST_CUSTOM_POST_TEST \"sh -c 'echo $$ >news && exec sleep 100'\")");
  Child cordon(cordon_command({}), workspace.path(), remains.environment());
  const pid_t hook = std::stoi(news.receive());
  kill(cordon.pid(), SIGTERM);
  CHECK(eventually([&] { return is_gone(hook); }));
  CHECK(cordon.wait().status == 128 + SIGTERM);
}

}  // namespace
}  // namespace cordon::testing
