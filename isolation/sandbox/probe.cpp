#include "isolation/sandbox/probe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "isolation/sandbox/active_sandbox.hpp"
#include "isolation/sandbox/landlock.hpp"
#include "isolation/scratch.hpp"
#include "protocol/kernel.hpp"

namespace cordon {
namespace {

constexpr std::string_view works = "works";

std::string try_inside(const Sandbox& sandbox, const std::filesystem::path& scratch) {
  try {
    const ActiveSandbox active_sandbox(sandbox, scratch);
    if (!active_sandbox.confinement({})()) throw_system_error("dropping privileges");
    return std::string(works);
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::string try_namespaces() {
  const Sandbox sandbox{Sandbox::Kind::namespaces};
  const TemporaryFolder scratch;
  Pipe answer = make_pipe();
  const pid_t child = ActiveSandbox::fork_for(sandbox);
  if (child == 0) _exit(write_all(answer.write_end.get(), try_inside(sandbox, scratch.path())) ? 0 : 1);
  answer.write_end = Descriptor();
  std::array<char, 1024> text{};
  const ssize_t size = retry_interrupted([&] { return read(answer.read_end.get(), text.data(), text.size()); });
  retry_interrupted([&] { return waitpid(child, nullptr, 0); });
  return size > 0 ? std::string(text.data(), static_cast<std::size_t>(size)) : "a trial sandbox was killed";
}

bool is_set_to(const char* setting, std::string_view value) {
  return read_file(std::filesystem::path("/proc/sys") / setting) == fmt::format("{}\n", value);
}

std::string fix_for_namespaces() {
  if (syscall(kernel::mount_setattr, -1, "", 0, nullptr, 0) != 0 && errno == ENOSYS) {
    return "use Linux 5.12 or later; this kernel, or a filter on it, lacks the system call mount_setattr";
  }
  if (is_set_to("user/max_user_namespaces", "0")) return "as root, run sysctl user.max_user_namespaces=15000";
  if (geteuid() != 0 && is_set_to("kernel/unprivileged_userns_clone", "0")) {
    return "as root, run sysctl kernel.unprivileged_userns_clone=1";
  }
  if (geteuid() != 0 && is_set_to("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor restricts user namespaces, as on Ubuntu 24.04; as root, run "
           "sysctl kernel.apparmor_restrict_unprivileged_userns=0, or give cordon a profile that allows userns";
  }
  return fmt::format(
      "{}; start a Docker container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
      "--security-opt systempaths=unconfined",
      prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 ? "a seccomp filter is in force, as in a container"
                                            : "it needs Linux 5.12 with user namespaces and overlayfs");
}

}  // namespace

std::optional<Obstacle> obstacle_to_namespaces() {
  std::string outcome;
  try {
    outcome = try_namespaces();
  } catch (const std::system_error& error) {
    outcome = error.what();
  }
  return outcome == works ? std::nullopt : std::optional(Obstacle{outcome, fix_for_namespaces()});
}

std::string describe_filters() {
  std::vector<std::string_view> kept{"no capabilities"};
  std::vector<std::string_view> left_out{"the throw-away layer", "a private /tmp and /dev/shm", "a private network",
                                         "private process and IPC ids", "protection of files' modes and times"};
  const auto sort = [&](bool is_kept, std::string_view words) { (is_kept ? kept : left_out).push_back(words); };
  sort(landlock::version() > 0, "read-only files outside TMPDIR and opened paths (Landlock)");
  sort(landlock::version() >= landlock::scopes_since, "no signals to other processes (Landlock)");
  sort(landlock::version() >= landlock::sockets_since, "no outside Unix sockets (Landlock)");
  sort(CallFilter::is_available(), "the filter on system calls (seccomp)");
  return fmt::format("In force: {}. Left out: {}", fmt::join(kept, "; "), fmt::join(left_out, "; "));
}

}  // namespace cordon
