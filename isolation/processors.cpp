#include "isolation/processors.hpp"

#include <sched.h>

#include <algorithm>
#include <sstream>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

std::optional<std::size_t> quota_of(const std::filesystem::path& group) {
  const auto text = [&](const char* name) { return read_file(group / name).value_or("") + " "; };
  // Version 2 has one file, version 1 two. No quota is "max", or -1.
  std::istringstream numbers(text("cpu.max") + text("cpu.cfs_quota_us") + text("cpu.cfs_period_us"));
  long quota = 0;
  long period = 0;
  if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::size_t>((quota + period - 1) / period);
}

}  // namespace

std::vector<std::filesystem::path> cgroups_in(std::string_view membership, const std::filesystem::path& cgroup_root,
                                              const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::istringstream lines{std::string(membership)};
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    std::filesystem::path folder = cgroup_root / controllers;
    for (const std::filesystem::path& step : std::filesystem::path(group))
      folders.push_back(folder /= step.relative_path());
  }
  return folders;
}

std::optional<std::size_t> processor_quota(std::string_view membership, const std::filesystem::path& cgroup_root) {
  std::optional<std::size_t> tightest;
  for (const std::filesystem::path& folder : cgroups_in(membership, cgroup_root, "cpu")) {
    if (const auto quota = quota_of(folder)) tightest = std::min(tightest.value_or(*quota), *quota);
  }
  return tightest;
}

std::vector<std::uint32_t> allowed_processors() {
  cpu_set_t mask;
  const bool is_known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  std::vector<std::uint32_t> allowed;
  for (std::uint32_t processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (!is_known || CPU_ISSET(processor, &mask)) allowed.push_back(processor);
  }
  return allowed;
}

std::size_t usable_processors() {
  const std::size_t count = allowed_processors().size();
  const auto quota = processor_quota(read_file("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup");
  return std::max<std::size_t>(std::min(count, quota.value_or(count)), 1);
}

}  // namespace cordon
