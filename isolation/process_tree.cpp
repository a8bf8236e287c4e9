#include "isolation/process_tree.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <csignal>
#include <map>
#include <memory>
#include <sstream>
#include <thread>

#include "isolation/descriptor.hpp"
#include "protocol/kernel.hpp"

namespace cordon {
namespace {

// A traced thread stops once more on its way out, and stays a zombie until its tracer has waited for it.
void reap(pid_t process) {
  for (const pid_t thread : numbered_entries(fmt::format("/proc/{}/task", process))) {
    int status = 0;
    if (waitpid(thread, &status, WNOHANG | __WALL) >= 0) ptrace(PTRACE_CONT, thread, nullptr, nullptr);
  }
}

}  // namespace

void become_subreaper() {
  checked("becoming a subreaper", [] { return prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); });
}

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

std::optional<ProcessInfo> process_info(pid_t pid) {
  const auto stat = read_file(fmt::format("/proc/{0}/task/{0}/stat", pid));
  if (!stat) return std::nullopt;
  // Field 2, the name, may hold anything, brackets too.
  std::istringstream fields(stat->substr(stat->rfind(')') + 1));
  ProcessInfo process{pid};
  std::string unused;
  fields >> process.state >> process.parent;
  for (int field = 5; field < 9; ++field) fields >> unused;
  constexpr unsigned forked_without_exec = 0x40;  // the kernel's PF_FORKNOEXEC
  unsigned flags = 0;
  fields >> flags;
  process.is_plain_fork = (flags & forked_without_exec) != 0;
  for (int field = 10; field < 16; ++field) fields >> unused;
  std::uint64_t in_kernel = 0;
  fields >> process.children_ticks >> in_kernel;
  process.children_ticks += in_kernel;
  fields >> unused >> unused >> process.threads >> unused >> process.start_time;
  for (int field = 23; field < 38; ++field) fields >> unused;
  fields >> process.exit_signal;
  return fields ? std::optional(process) : std::nullopt;
}

std::string command_of(pid_t pid) {
  constexpr std::size_t limit = 1024;
  std::string command = read_file(fmt::format("/proc/{}/cmdline", pid)).value_or("");
  if (command.empty()) command = read_file(fmt::format("/proc/{}/comm", pid)).value_or("");
  command.resize(std::min(command.size(), limit));
  std::replace(command.begin(), command.end(), '\0', ' ');
  command.erase(command.find_last_not_of(" \n") + 1);
  return command;
}

std::vector<int> numbered_entries(const std::string& folder) {
  std::vector<int> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    int number = 0;
    if (std::from_chars(name.begin(), name.end(), number).ec == std::errc()) numbers.push_back(number);
  }
  return numbers;
}

std::vector<ProcessInfo> descendants(std::span<const pid_t> spared) {
  std::multimap<pid_t, ProcessInfo> by_parent;
  for (const pid_t pid : numbered_entries("/proc")) {
    if (std::find(spared.begin(), spared.end(), pid) != spared.end()) continue;
    if (const auto process = process_info(pid)) by_parent.emplace(process->parent, *process);
  }
  std::vector<ProcessInfo> found;
  const auto add_children = [&](pid_t parent) {
    while (auto child = by_parent.extract(parent)) found.push_back(child.mapped());
  };
  add_children(getpid());
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (std::size_t index = 0; index < found.size(); ++index) add_children(found[index].pid);
  return found;
}

bool send_signal(const ProcessInfo& process, int signal) {
  const Descriptor handle(static_cast<int>(syscall(kernel::pidfd_open, process.pid, 0)));
  const auto current = process_info(process.pid);
  if (!current || current->start_time != process.start_time) return false;
  // Some container profiles forbid pidfds.
  if (!handle) return kill(process.pid, signal) == 0;
  return syscall(kernel::pidfd_send_signal, handle.get(), signal, nullptr, 0) == 0;
}

void kill_descendants(std::span<const pid_t> spared) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (has_children() && std::chrono::steady_clock::now() < deadline) {
    const std::vector<ProcessInfo> found = descendants(spared);
    bool signalled = false;
    for (const ProcessInfo& process : found) signalled |= send_signal(process, SIGKILL);
    if (signalled) std::this_thread::sleep_for(200us);
    for (const ProcessInfo& process : found) reap(process.pid);
    if (!signalled) return;
  }
}

}  // namespace cordon
