// A real sshd and a real Slurm. These are hidden, since they need the network and the daemons of with_cluster.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

// An sshd on loopback, which the workspace's bin/ssh knows by `name`.
class SshNode {
 public:
  SshNode(const Workspace& workspace, const std::string& name, int port) {
    REQUIRE(getenv("SLURM_CONF") == std::string_view("/run/cluster/slurm.conf"));
    const std::string folder = workspace.path();
    if (workspace.read("key").empty())
      REQUIRE(workspace.execute({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"}).status == 0);
    workspace.write("known", "* " + workspace.read("key.pub"));
    workspace.write("ssh_config",
                    workspace.read("ssh_config") +
                        fmt::format("Host {1}\nHostName 127.0.0.1\nPort {2}\nIdentityFile {0}/key\nIdentitiesOnly "
                                    "yes\nUserKnownHostsFile {0}/known\nKexAlgorithms curve25519-sha256\n",
                                    folder, name, port));
    workspace.script("bin/ssh", fmt::format("exec /usr/bin/ssh -F {}/ssh_config \"$@\"", folder));
    const std::string settings = workspace.write(
        name + ".conf",
        fmt::format("ListenAddress 127.0.0.1:{2}\nHostKey {0}/key\nAuthorizedKeysFile "
                    "{0}/key.pub\nPidFile {0}/{1}.pid\nStrictModes no\nSetEnv NODE={1} TMPDIR={0} HOME={0}\n",
                    folder, name, port));
    server_.emplace(Words{"/usr/sbin/sshd", "-D", "-e", "-f", settings}, workspace.path());
    REQUIRE(eventually([&] { return !workspace.read(name + ".pid").empty(); }));
  }

  // As a power cut or a pulled cable would.
  void strike(int signal) const {
    kill(server_->pid(), SIGSTOP);
    for (const ProcessInfo& process : processes_below(server_->pid())) send_signal(process, signal);
    kill(server_->pid(), signal);
  }

  static Words environment(const Workspace& workspace) {
    return {fmt::format("PATH={}/bin:{}", workspace.path().string(), getenv("PATH"))};
  }

 private:
  std::optional<Child> server_;
};

const Words allocation{"salloc", "--quiet", "--nodes=2"};

bool has_slurm_emptied(const Workspace& workspace) {
  return eventually([&] { return workspace.execute({"squeue", "--noheader"}).out.empty(); });
}

TEST_CASE("executors over ssh and under Slurm conform, and report as local ones do", "[.][cluster]") {
  const Remains remains;
  const Workspace workspace;
  const SshNode node(workspace, "one", 2201);
  const auto [prefix, launcher] =
      GENERATE(table<Words, Words>({{{}, {"--ssh", "one:2"}}, {{}, {"--slurm", "2"}}, {allocation, {"--slurm", "1"}}}));
  CAPTURE(prefix, launcher);
  const Words environment =
      SshNode::environment(workspace) + Words{"WORD=hello", "SLURM_LABELIO=1", "SLURM_STDOUTMODE=/dev/null"};
  const Finished doctor = workspace.execute(prefix + Words{cordon_path(), "doctor"} + launcher, environment);
  INFO(doctor.out << doctor.err);
  CHECK(doctor.status == 0);
  CHECK(contains(doctor.out, "ok       interrupted-work-resumes"));

  const Words arguments{
      scripted(workspace, numbered_names(40), "echo $WORD; echo $NODE$SLURMD_NODENAME >>log; [ $1 != 7 ]"),
      subject("plain_crash")};
  const RunOutcome far =
      outcome_of(workspace, workspace.execute(prefix + cordon_command(arguments + launcher), environment));
  CHECK(std::ranges::count(lines_in(workspace.read("log")), "") == 0);
  CHECK(difference_of(far, run_cordon(workspace, arguments, environment)) == "");
  CHECK(far["plain_crash"].has_frame("main"));
  CHECK(has_slurm_emptied(workspace));
}

TEST_CASE("an ssh node that is killed or falls silent in mid-run loses nothing", "[.][cluster]") {
  const int signal = GENERATE(SIGKILL, SIGSTOP);
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const SshNode one(workspace, "one", 2200 + 2 * signal);
  const SshNode two(workspace, "two", 2201 + 2 * signal);
  const std::string program = scripted(workspace, numbered_names(100),
                                       "[ $1 != 7 ] || exit 1; [ $1 = 30 ] || exit 0; echo $NODE >node; " + stall_once);
  const Words arguments{program, "--no-rerun-alone"};
  Child cordon(cordon_command(arguments + Words{"--ssh", "one:2", "--ssh", "two:2", "--node-timeout=3s"}),
               workspace.path(), SshNode::environment(workspace));
  news.receive();
  const std::string struck = workspace.read("node");
  (struck == "one\n" ? one : two).strike(signal);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  CHECK(workspace.read("node") != struck);
  CHECK(difference_of(run, run_cordon(workspace, arguments)) == "");
}

TEST_CASE("a cancelled Slurm job loses nothing, and jobs that wait in the queue hold nothing up", "[.][cluster]") {
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const std::string program =
      scripted(workspace, numbered_names(20), "[ $1 = 5 ] || exit 0; echo $SLURM_JOB_ID >>jobs; " + stall_once);
  Child cordon(cordon_command({program, "--slurm", "6"}), workspace.path());
  news.receive();
  REQUIRE(workspace.execute({"scancel", lines_in(workspace.read("jobs")).at(0)}).status == 0);
  const RunOutcome run = outcome_of(workspace, cordon.wait());
  INFO(run.out);
  CHECK(run.status == 0);
  CHECK(run.verdicts().size() == 20);
  CHECK(lines_in(workspace.read("jobs")).size() == 2);
  CHECK(has_slurm_emptied(workspace));
}

TEST_CASE("steps spread over an allocation, and a killed controller leaves no job", "[.][cluster]") {
  const Workspace workspace;
  const std::string program =
      scripted(workspace, {"a", "b"}, "touch $SLURMD_NODENAME; until [ -e one -a -e two ]; do sleep 0.01; done");
  CHECK(workspace.execute(allocation + cordon_command({program, "--slurm", "2", "--timeout=30s"})).status == 0);

  const Mailbox news(workspace, "news");
  Child cordon(cordon_command({workspace.script("stalls", stall_once), "--slurm", "6"}), workspace.path());
  news.receive();
  kill(cordon.pid(), SIGKILL);
  cordon.wait();
  CHECK(has_slurm_emptied(workspace));
  check_verdicts(reported_by(workspace, {"resume"}), {{"stalls", "passed"}});
}

}  // namespace
}  // namespace cordon::testing
