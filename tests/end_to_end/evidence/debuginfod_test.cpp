// Debug files from a server that DEBUGINFOD_URLS names.
#include <arpa/inet.h>
#include <sys/socket.h>

#include "evidence.hpp"

namespace cordon::testing {
namespace {

// It takes connections, and never answers.
struct SilentServer {
  SilentServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE((bind(socket.get(), generic, size) == 0 && listen(socket.get(), 4) == 0 &&
             getsockname(socket.get(), generic, &size) == 0));
    port = std::to_string(ntohs(address.sin_port));
  }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string port;
};

TEST_CASE("a stripped program gets lines and values from debuginfod, and a silent server only delays its stack") {
  const Workspace workspace;
  const std::string original = subject("gtest_evidence");
  REQUIRE(workspace.execute({"objcopy", "--strip-debug", original, "t"}).status == 0);
  const Words arguments{"./t", "-k", "Values.Crash", "--no-rerun-alone"};
  const auto asking = [&](const std::string& port, const std::string& seconds) {
    return Words{"DEBUGINFOD_URLS=http://127.0.0.1:" + port, "DEBUGINFOD_MAXTIME=" + seconds, "no_proxy=127.0.0.1",
                 "DEBUGINFOD_CACHE_PATH=" + (workspace.path() / port).string()};
  };
  const ReportedCase delayed = run_cordon(workspace, arguments, asking(SilentServer().port, "1"))["Values.Crash"];
  CHECK((contains(delayed["stacks"], "price_of") && !delayed.has_frame("price_of")));

  // debuginfod listens on every address, so it gets a network of its own, which has only loopback.
  workspace.script("serve", R"sh(
    ip link set lo up; mkdir served; cp "$1" served; mkfifo log
    DEBUGINFOD_URLS= debuginfod -vvv -d :memory: -p 8002 -F served 2>log & server=$!
    exec 3<log; grep -q -m1 'recorded buildid.*atype=' <&3; cat <&3 >/dev/null &
    shift; "$@"; status=$?; kill -KILL $server; exit $status)sh");
  if (workspace.execute({"unshare", "-rn", "ip", "link", "set", "lo", "up"}).status != 0)
    skip("it needs ip, and a network namespace");
  Words command = cordon_command(arguments);
  command.insert(command.begin(), {"unshare", "-rn", "./serve", original});
  const RunOutcome served = outcome_of(workspace, workspace.execute(command, asking("8002", "60")));
  CHECK(value_of(served["Values.Crash"], "price_of", "steps") == "{7, 8, 9}");
}

}  // namespace
}  // namespace cordon::testing
