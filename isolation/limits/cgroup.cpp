#include "isolation/limits/cgroup.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "isolation/processors.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr const char* cgroup_root = "/sys/fs/cgroup";
constexpr std::string_view own_prefix = "cordon-";

std::string text_of(const fs::path& file) { return read_file(file).value_or(""); }

bool move_self_to(const fs::path& group) { return write_setting(group / "cgroup.procs", "0"); }

void give_back(const fs::path& group) {
  write_setting(group / "cgroup.subtree_control", "-memory -pids");
  move_self_to(group);
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(group, unreadable)) {
    if (entry.path().filename().string().starts_with(own_prefix)) rmdir(entry.path().c_str());
  }
}

// Empty on success.
std::string take_over(const fs::path& group) {
  const std::string controllers = text_of(group / "cgroup.controllers");
  if (!holds(controllers, "memory") || !holds(controllers, "pids")) {
    return "cordon is in no cgroup v2 with the memory and pids controllers";
  }
  if (text_of(group / "cgroup.procs") != fmt::format("{}\n", getpid())) {
    return fmt::format("cordon shares its cgroup, {}, with other processes", group.string());
  }
  const fs::path own = group / fmt::format("{}controller", own_prefix);
  if ((mkdir(own.c_str(), ACCESSPERMS) == 0 || errno == EEXIST) && move_self_to(own) &&
      write_setting(group / "cgroup.subtree_control", "+memory +pids")) {
    return {};
  }
  std::string obstacle = fmt::format("cordon cannot divide its cgroup, {}: {}", group.string(), std::strerror(errno));
  give_back(group);
  return obstacle;
}

}  // namespace

DelegatedCgroup::DelegatedCgroup() {
  const std::vector<fs::path> groups = cgroups_in(text_of("/proc/self/cgroup"), cgroup_root, "");
  const fs::path group = groups.empty() ? cgroup_root : groups.back();
  obstacle_ = take_over(group);
  if (obstacle_.empty()) folder_ = group;
}

DelegatedCgroup::~DelegatedCgroup() {
  if (!folder_.empty()) give_back(folder_);
}

LimitedCgroup::LimitedCgroup(const fs::path& delegated, std::uint64_t memory, std::uint32_t tasks) {
  std::string name = delegated / fmt::format("{}XXXXXX", own_prefix);
  if (mkdtemp(name.data()) == nullptr) throw_system_error("creating a cgroup");
  folder_ = name;
  for (const auto& [file, limit] : {std::pair<const char*, std::uint64_t>{"memory.max", memory}, {"pids.max", tasks}}) {
    if (limit != 0 && !write_setting(folder_ / file, std::to_string(limit))) {
      throw_system_error(fmt::format("setting a cgroup's {}", file));
    }
  }
  // A kernel may not count swap.
  if (memory != 0) write_setting(folder_ / "memory.swap.max", "0");
}

LimitedCgroup::~LimitedCgroup() { rmdir(folder_.c_str()); }

bool LimitedCgroup::join() const { return move_self_to(folder_); }

LimitedCgroup::Refusals LimitedCgroup::refusals() const {
  return {number_after(text_of(folder_ / "memory.events"), "oom_kill "),
          number_after(text_of(folder_ / "pids.events"), "max ")};
}

std::uint64_t available_memory() {
  std::uint64_t least = 1024 * number_after(text_of("/proc/meminfo"), "MemAvailable:");
  for (const fs::path& group : cgroups_in(text_of("/proc/self/cgroup"), cgroup_root, "memory")) {
    // No limit is "max", or a huge number.
    const std::uint64_t limit =
        number_after(text_of(group / "memory.max") + text_of(group / "memory.limit_in_bytes"), "");
    if (limit != 0) least = std::min(least, limit);
  }
  return least;
}

}  // namespace cordon
