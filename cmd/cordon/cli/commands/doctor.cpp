// cordon doctor: checks each feature that cordon needs from a machine, or compares tests' verdicts with and without
// aids.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/print.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/verbs.hpp"
#include "executors/conformance.hpp"
#include "isolation/environment.hpp"
#include "isolation/limits/cgroup.hpp"
#include "isolation/sandbox/call_filter.hpp"
#include "isolation/sandbox/landlock.hpp"
#include "isolation/sandbox/probe.hpp"
#include "sources/programs.hpp"
#include "workflow/bare_comparison.hpp"

namespace cordon {
namespace {

struct Finding {
  std::string state;
  std::string cost;  // empty when nothing is lacking
  std::string fix;
};

Finding on_ptrace() {
  const pid_t child = checked("starting a process", fork);
  while (child == 0) pause();
  const int error = ptrace(PTRACE_SEIZE, child, nullptr, nullptr) == 0 ? 0 : errno;
  kill(child, SIGKILL);
  retry_interrupted([&] { return waitpid(child, nullptr, 0); });
  if (error == 0) return {"tests can be traced"};
  const bool is_yama = number_after(read_file("/proc/sys/kernel/yama/ptrace_scope").value_or(""), "") > 1;
  return {fmt::format("refused: {}", std::strerror(error)),
          "verdicts hold, but crashes and hangs have no stacks, and every case starts by exec",
          is_yama ? "as root, run sysctl kernel.yama.ptrace_scope=1; at 3 that takes a reboot"
                  : "start a Docker container with --cap-add SYS_PTRACE, and run cordon under no other tracer"};
}

Finding on_namespaces() {
  const auto obstacle = obstacle_to_namespaces();
  if (!obstacle) return {"--sandbox works"};
  return {obstacle->what, "--sandbox is refused, and only --sandbox=best-effort runs. " + describe_filters(),
          obstacle->fix};
}

Finding on_seccomp() {
  if (CallFilter::is_available()) return {"system calls can be filtered"};
  return {"filters are refused", "--sandbox is refused, and --sandbox=best-effort filters no calls",
          "use a kernel with CONFIG_SECCOMP_FILTER"};
}

Finding on_landlock() {
  const long version = landlock::version();
  const std::string state = fmt::format("version {}", version);
  const std::string sockets = "a sandboxed test can reach Unix sockets outside /tmp and /run";
  if (version >= landlock::sockets_since) return {state};
  if (version >= landlock::scopes_since) return {state, sockets, "use Linux 7.1 or later"};
  if (version > 0) {
    return {state, sockets + ", and without namespaces it can signal other processes",
            "use Linux 7.1 or later; 6.12 confines signals"};
  }
  return {"not enabled", sockets + ", and without namespaces it can write anywhere",
          "use Linux 5.13 or later, with landlock in its lsm= list"};
}

Finding on_cgroups() {
  const DelegatedCgroup cgroup;
  if (cgroup.obstacle().empty())
    return {"the kernel enforces --memory and --processes, in " + cgroup.folder().string()};
  return {cgroup.obstacle(),
          "--memory and --processes are enforced by polling, so a case may exceed them briefly before it is killed",
          "start cordon with systemd-run --user --scope -p Delegate=yes"};
}

Finding on_debuggers() {
  const Environment environment = Environment::of_this_process();
  std::vector<std::string> found;
  for (const char* const name : {"gdb", "lldb", "rr"}) {
    if (environment.find_program(name, "/") != name) found.emplace_back(name);
  }
  if (!found.empty()) return {fmt::to_string(fmt::join(found, ", "))};
  return {"none of gdb, lldb and rr is on the PATH", "cordon debug can only print its command", "install gdb"};
}

bool conforms(const Node& node, Duration timeout) {
  bool has_passed = true;
  print_out(fmt::format("Executors on {}:\n", printable(node.name)));
  check_executors(connect_through(node, timeout), helper_path("cordon-probe"), [&](const client::CheckResult& result) {
    has_passed &= result.failure.empty();
    print_out(fmt::format("{:7}  {}\n", result.failure.empty() ? "ok" : "FAILED", result.name));
    for (const std::string_view line : lines_of(result.failure))
      print_out(fmt::format("{:11}{}\n", "", printable(line)));
  });
  return has_passed;
}

}  // namespace

int doctor_verb(const Invocation& invocation) {
  const auto arguments = parse_arguments(invocation, Arguments::Verb::doctor);
  if (!arguments) return 0;
  if (!arguments->paths.empty()) return compare_with_bare_run(*arguments);
  const std::vector<Node>& nodes = arguments->run.nodes;
  std::signal(SIGCHLD, SIG_DFL);
  int status = 0;
  for (const Node& node : nodes) status |= conforms(node, arguments->node_timeout.value_or(usual_node_timeout)) ? 0 : 1;
  if (!nodes.empty()) return status;
  for (const auto& [name, examine] : {std::pair{"ptrace", &on_ptrace},
                                      {"namespaces", &on_namespaces},
                                      {"seccomp", &on_seccomp},
                                      {"Landlock", &on_landlock},
                                      {"cgroups", &on_cgroups},
                                      {"debuggers", &on_debuggers}}) {
    const Finding finding = examine();
    print_out(
        fmt::format("{:7}  {:10}  {}\n", finding.cost.empty() ? "ok" : "lacking", name, printable(finding.state)));
    if (!finding.cost.empty())
      print_out(fmt::format("{0:21}cost: {1}\n{0:21}fix: {2}\n", "", finding.cost, finding.fix));
  }
  return 0;
}

}  // namespace cordon
