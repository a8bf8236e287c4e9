#include "isolation/sandbox/mounts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

namespace cordon {

namespace fs = std::filesystem;

Descriptor hold(const fs::path& path) {
  return Descriptor(checked("opening " + path.string(), [&] { return open(path.c_str(), O_PATH | O_CLOEXEC); }));
}

fs::path path_through(const Descriptor& handle) { return fmt::format("/proc/self/fd/{}", handle.get()); }

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

std::vector<fs::path> mount_points() {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
  if (!table) throw_system_error("reading /proc/self/mounts");
  std::vector<fs::path> points;
  while (const mntent* const entry = getmntent(table.get())) points.emplace_back(entry->mnt_dir);
  return points;
}

void mount_new(const char* type, const fs::path& target, unsigned long flags, const std::string& options) {
  checked(fmt::format("mounting {} on {}", type, target.string()),
          [&] { return mount(type, target.c_str(), type, flags, options.c_str()); });
}

void bind_mount(const fs::path& source, const fs::path& target) {
  checked("mounting " + target.string(),
          [&] { return mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr); });
}

void make_read_only(const fs::path& target) {
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY};
  checked("making " + target.string() + " read-only",
          [&] { return mount_setattr(AT_FDCWD, target.c_str(), AT_RECURSIVE, &change, sizeof change); });
}

void unmount(const fs::path& target) {
  checked("unmounting " + target.string(), [&] { return umount2(target.c_str(), MNT_DETACH); });
}

bool make_mount_point(const fs::path& source, const fs::path& target) {
  if (exists(target)) return false;
  if (is_directory(source)) return create_directories(target);
  create_directories(target.parent_path());
  checked("creating " + target.string(), [&] { return mknod(target.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0); });
  return true;
}

}  // namespace cordon
