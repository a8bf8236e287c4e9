#include "isolation/limits/tree_usage.hpp"

#include <fmt/format.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <sstream>
#include <vector>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"

namespace cordon {
namespace {

std::uint64_t bytes_in(pid_t process, std::string_view file, std::string_view key) {
  return 1024 * number_after(read_file(fmt::format("/proc/{}/{}", process, file)).value_or(""), key);
}

// Far cheaper than `descendants`, which reads all of /proc. But the kernel's lists of children may miss one while
// another ends, so this is good enough for measuring, and not for killing.
std::vector<ProcessInfo> approximate_descendants(std::span<const pid_t> spared) {
  static const bool lists_children = access("/proc/thread-self/children", R_OK) == 0;
  if (!lists_children) return descendants(spared);
  std::vector<ProcessInfo> found;
  const auto add_children = [&](pid_t parent) {
    for (const pid_t thread : numbered_entries(fmt::format("/proc/{}/task", parent))) {
      std::istringstream children(read_file(fmt::format("/proc/{}/task/{}/children", parent, thread)).value_or(""));
      for (pid_t child = 0; children >> child;) {
        const auto process = std::ranges::count(spared, child) == 0 ? process_info(child) : std::nullopt;
        if (process) found.push_back(*process);
      }
    }
  };
  add_children(getpid());
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (std::size_t index = 0; index < found.size(); ++index) add_children(found[index].pid);
  return found;
}

// Of all its threads.
Duration cpu_time_of(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Whether it shares its parent's memory, as after vfork. Where kcmp is refused, equal statistics are taken as proof.
bool borrows_memory(const ProcessInfo& process) {
  const long order = syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0);
  const auto figures = [](pid_t pid) { return read_file(fmt::format("/proc/{}/statm", pid)); };
  return order >= 0 ? order == 0 : figures(process.pid) == figures(process.parent);
}

}  // namespace

TreeUsage measure_descendants(std::span<const pid_t> spared, pid_t server, std::uint64_t known_memory,
                              CpuTally& tally) {
  static const std::string own_name = read_file("/proc/self/comm").value_or("");
  static const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  TreeUsage usage;
  std::uint64_t resident = 0;
  Duration longest{};
  auto earlier = std::exchange(tally.running, {});
  std::vector<ProcessInfo> holders;
  for (const ProcessInfo& process : approximate_descendants(spared)) {
    if (process.pid == server) continue;
    if (process.exit_signal != 0) usage.tasks += std::max(process.threads, 1U);
    const std::pair identity{process.pid, process.start_time};
    const Duration own = tally.running[identity] = std::max(cpu_time_of(process.pid), earlier[identity]);
    tally.total += own - earlier[identity];
    usage.cpu_time += own + static_cast<long>(process.children_ticks) * tick;
    if (own > longest) usage.busiest = process.pid;
    longest = std::max(longest, own);
    const std::string status = read_file(fmt::format("/proc/{}/status", process.pid)).value_or("");
    // Until its exec, a child has this process's memory.
    if (process.parent == getpid() && status.starts_with("Name:\t" + own_name)) continue;
    const std::uint64_t peak = 1024 * number_after(status, "VmHWM:");
    if (peak > usage.memory) usage.largest = process.pid;
    usage.memory = std::max(usage.memory, peak);
    resident += 1024 * number_after(status, "VmRSS:");
    holders.push_back(process);
  }
  usage.cpu_time = std::max(usage.cpu_time, tally.total);
  if (resident <= std::max(known_memory, usage.memory)) return usage;
  std::uint64_t shares = 0;
  for (const ProcessInfo& process : holders) {
    if (!borrows_memory(process)) shares += bytes_in(process.pid, "smaps_rollup", "Pss:");
  }
  usage.memory = std::max(usage.memory, shares);
  return usage;
}

std::uint64_t peak_memory_of(pid_t process) { return bytes_in(process, "status", "VmHWM:"); }

std::uint64_t own_resident_memory() { return bytes_in(getpid(), "status", "VmRSS:"); }

}  // namespace cordon
