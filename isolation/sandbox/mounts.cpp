#include "isolation/sandbox/mounts.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "protocol/kernel.hpp"

namespace cordon {

namespace fs = std::filesystem;

namespace {

// The values of <linux/mount.h>, which old systems lack.
constexpr unsigned clone_tree = 0x1;
constexpr unsigned from_descriptor = 0x4;
constexpr unsigned recursive = 0x8000;
constexpr std::uint64_t read_only = 0x1;
constexpr std::uint64_t no_set_user_id = 0x2;
constexpr std::uint64_t no_devices = 0x4;

void restrict_mounts(const fs::path& target, std::uint64_t attributes) {
  const std::array<std::uint64_t, 4> change{attributes};
  checked("making " + target.string() + " read-only", [&] {
    return syscall(kernel::mount_setattr, AT_FDCWD, target.c_str(), recursive, change.data(), sizeof change);
  });
}

}  // namespace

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

void make_read_only(const fs::path& target) { restrict_mounts(target, read_only); }

void seal_mounts(const fs::path& target) { restrict_mounts(target, read_only | no_set_user_id | no_devices); }

Descriptor copy_mounts(const fs::path& target) {
  return Descriptor(static_cast<int>(checked("copying the mounts", [&] {
    return syscall(kernel::open_tree, AT_FDCWD, target.c_str(), clone_tree | O_CLOEXEC | recursive);
  })));
}

void attach_mounts(const Descriptor& copy, const fs::path& target) {
  checked("mounting " + target.string(),
          [&] { return syscall(kernel::move_mount, copy.get(), "", AT_FDCWD, target.c_str(), from_descriptor); });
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
