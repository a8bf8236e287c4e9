#include "site.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>

namespace cordon::testing {

namespace fs = std::filesystem;

std::vector<User> users() {
  return geteuid() == 0 ? std::vector{User::current, User::ordinary} : std::vector{User::current};
}

bool can_make_namespaces() {
  static const bool can = Workspace().execute({"sh", "-c", "unshare -Urnpf --mount-proc true"}).status == 0;
  return can;
}

void require_namespaces() {
  if (!can_make_namespaces()) skip("this machine refuses namespaces");
}

Site::Site(User user) : user_(user) {
  if (mkdtemp(outside_.data()) == nullptr) throw_system_error("creating " + outside_);
  if (user == User::current) return;
  // The build folder may be closed to others.
  const fs::path build = fs::path(cordon_path()).parent_path().parent_path();
  for (const char* const part : {"bin", "libexec"}) fs::copy(build / part, path() / part, fs::copy_options::recursive);
}

std::string Site::program(const std::string& name) const {
  copy_file(subject(name), path() / name, fs::copy_options::skip_existing);
  return path() / name;
}

std::string Site::cases(const Words& names, const std::string& commands) const {
  scripted(*this, names, "set -ex\nrefused() { if \"$@\"; then exit 1; fi; }\n" + commands);
  return program("gtest_scripted");
}

Words Site::command(const Words& arguments, const Words& before) const {
  Words words = cordon_command(arguments + Words{"--no-rerun-alone"});
  if (user_ == User::current) return before + words;
  REQUIRE(execute({"chown", "-R", "65534:65534", path(), outside_}).status == 0);
  words.front() = path() / "bin/cordon";
  return Words{"setpriv", "--reuid=65534", "--regid=65534",     "--clear-groups", "env",
               "-u",      "TMPDIR",        "PATH=/usr/bin:/bin"} +
         before + words;
}

RunOutcome Site::run(const Words& arguments, const Words& before) const {
  return outcome_of(*this, execute(command(arguments, before)));
}

Listener::Listener(const std::string& path)
    : socket_(socket(path.empty() ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), address_(path) {
  sockaddr_in port{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  sockaddr_un named{AF_UNIX};
  path.copy(named.sun_path, sizeof named.sun_path - 1);
  auto* const address = path.empty() ? reinterpret_cast<sockaddr*>(&port) : reinterpret_cast<sockaddr*>(&named);
  socklen_t size = path.empty() ? sizeof port : sizeof named;
  checked("binding", [&] { return bind(socket_.get(), address, size); });
  checked("listening", [&] { return listen(socket_.get(), SOMAXCONN); });
  getsockname(socket_.get(), address, &size);
  if (path.empty()) address_ = std::to_string(ntohs(port.sin_port));
}

bool Listener::was_reached() const {
  pollfd waiting{socket_.get(), POLLIN, 0};
  return poll(&waiting, 1, 0) == 1;
}

void check_all_pass(const RunOutcome& run) {
  INFO(run.out << run.err);
  CHECK(run.status == 0);
  for (const auto& [name, verdict] : run.verdicts()) CHECK(verdict == "passed");
}

}  // namespace cordon::testing
