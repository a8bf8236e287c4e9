#include "workflow/calling_shell.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

std::string link_in(pid_t process, std::string_view name) {
  std::error_code gone;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", process, name), gone);
}

// The permissions of a descriptor's link say how it was opened.
bool reads_from(pid_t process, const std::string& file) {
  const std::vector<int> descriptors = numbered_entries(fmt::format("/proc/{}/fd", process));
  return std::any_of(descriptors.begin(), descriptors.end(), [&](int descriptor) {
    struct stat link {};
    return link_in(process, fmt::format("fd/{}", descriptor)) == file &&
           lstat(fmt::format("/proc/{}/fd/{}", process, descriptor).c_str(), &link) == 0 &&
           (link.st_mode & S_IRUSR) != 0;
  });
}

// Its parent is the same shell, and waits at the other end of its output.
bool is_command_substitution(const ProcessInfo& process) {
  const std::string output = link_in(process.pid, "fd/1");
  if (!output.starts_with("pipe:") || command_of(process.pid) != command_of(process.parent)) return false;
  // A shell that starts a pipeline holds that end too, but lets go of it before it next sleeps.
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (;; std::this_thread::sleep_for(200us)) {
    const auto parent = process_info(process.parent);
    if (!parent || !reads_from(parent->pid, output)) return false;
    if (parent->state == 'S' || std::chrono::steady_clock::now() > deadline) return true;
  }
}

bool only_runs_commands(pid_t process) {
  const std::string name = read_file(fmt::format("/proc/{}/comm", process)).value_or("");
  return name == "timeout\n" || name == "time\n" || name == "xargs\n" || name == "flock\n";
}

}  // namespace

std::vector<pid_t> ancestors_up_to_calling_shell() {
  std::vector<pid_t> ancestors{getppid()};
  while (const auto process = process_info(ancestors.back())) {
    if (!only_runs_commands(process->pid) && !is_command_substitution(*process)) break;
    ancestors.push_back(process->parent);
  }
  return ancestors;
}

}  // namespace cordon
