#include "isolation/sandbox/file_view.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "isolation/sandbox/mounts.hpp"
#include "isolation/scratch.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr unsigned long inert = MS_NOSUID | MS_NODEV;

// Root owns these even without capabilities.
void protect_kernel_settings() {
  for (const char* const name : {"acpi", "bus", "driver", "fs", "irq", "scsi", "sys", "sysrq-trigger"}) {
    const fs::path path = fs::path("/proc") / name;
    if (!exists(path)) continue;
    bind_mount(path, path);
    make_read_only(path);
  }
}

// Any write to a layer changes the modification time of its top folder. That time is set back first, because a test
// can be shorter than one tick of the clock.
struct stat stamp(const Descriptor& folder) {
  struct stat status {};
  fstat(folder.get(), &status);
  --status.st_mtim.tv_sec;
  const std::array times{status.st_atim, status.st_mtim};
  utimensat(AT_FDCWD, path_through(folder).c_str(), times.data(), 0);
  fstat(folder.get(), &status);
  return status;
}

auto marks_of(const struct stat& status) {
  return std::tie(status.st_mode, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                  status.st_ctim.tv_nsec);
}

}  // namespace

FileView::FileView(const std::function<void()>& adjust_kernel) : mount_points_(mount_points()) {
  checked("making mounts private", [] { return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr); });
  const Descriptor machine = copy_mounts("/");
  seal_mounts("/");
  mount_new("proc", "/proc", inert | MS_NOEXEC, "");
  adjust_kernel();
  protect_kernel_settings();

  mount_new("tmpfs", "/dev", inert, "size=25%,mode=700");
  store_ = hold("/dev");
  fs::create_directory("/dev/machine");
  attach_mounts(machine, "/dev/machine");
  build_devices();

  // A socket can be reached on a read-only mount, but not through a layer.
  if (Generation lasting{path_through(store_) / "run"}; fs::is_directory(fs::symlink_status("/run"))) {
    add_layer(lasting, "/run", Place::layer);
    make_read_only("/run");
  }
}

fs::path FileView::original(const fs::path& path) const {
  return path_through(store_) / "machine" / path.relative_path();
}

void FileView::build_devices() {
  const fs::path made = path_through(store_) / "dev";
  for (const char* const folder : {"cordon/door/machine", "mqueue", "pts", "shm"}) create_directories(made / folder);
  permissions(made / "cordon/door", fs::perms::owner_exec);
  for (const auto& [name, target] : {std::pair{"fd", "/proc/self/fd"},
                                     {"ptmx", "pts/ptmx"},
                                     {"stderr", "fd/2"},
                                     {"stdin", "fd/0"},
                                     {"stdout", "fd/1"}}) {
    fs::create_symlink(target, made / name);
  }
  bind_mount(made, "/dev");
  for (const char* const device : {"/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"}) {
    if (!exists(original(device))) continue;
    make_mount_point(original(device), device);
    bind_mount(original(device), device);
  }
  make_read_only("/dev");
  mount_new("devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666,mode=620");
}

fs::path FileView::add_file(const std::string& name) {
  fs::path shown = fs::path("/dev/cordon") / name;
  const fs::path file = path_through(store_) / shown.relative_path();
  make_mount_point(file, file);
  bind_mount(file, shown);
  return shown;
}

void FileView::mount_message_queues() {
  umount2("/dev/mqueue", MNT_DETACH);
  // A kernel may be built without them.
  mount("mqueue", "/dev/mqueue", "mqueue", inert | MS_NOEXEC, nullptr);
}

void FileView::set_door(bool open) {
  if (open == door_is_open_) return;
  open ? bind_mount(original("/"), door) : unmount(door);
  door_is_open_ = open;
}

void FileView::arrange(Plan plan) {
  drop_down_to(0);
  plan_ = std::move(plan);
  lay();
}

void FileView::renew(bool keeps_first) {
  drop_down_to(keeps_first ? 1 : 0);
  // Their files are no longer visible, but would still take memory.
  for (const Layer& layer : keeps_first ? std::span(stack_.front().layers) : std::span<Layer>()) {
    std::error_code unreadable;
    for (const fs::path& entry : fs::directory_iterator(layer.writes, unreadable)) remove_tree(entry);
  }
  lay();
}

void FileView::drop_down_to(std::size_t count) {
  for (; stack_.size() > count; stack_.pop_back()) {
    for (const fs::path& root : stack_.back().roots) unmount(root);
    remove_tree(stack_.back().folder);
  }
}

void FileView::lay() {
  Generation& generation = stack_.emplace_back(Generation{path_through(store_) / std::to_string(generations_made_++)});
  for (const auto& [target, place] : plan_) {
    const bool is_root = generation.roots.empty() || !is_within(target, generation.roots.back());
    if (is_root && is_within(target, "/dev")) {
      make_mount_point(original(target), path_through(store_) / target.relative_path());
    } else if (is_within(target, "/dev")) {
      generation.has_own_writes |= make_mount_point(original(target), target);
    }
    place == Place::open ? bind_mount(original(target), target) : add_layer(generation, target, place);
    if (is_root) generation.roots.push_back(target);
  }
  for (Layer& layer : generation.layers) layer.untouched = stamp(layer.handle);
}

void FileView::add_layer(Generation& generation, const fs::path& target, Place place) {
  const fs::path folder = generation.folder / std::to_string(generation.layers.size());
  const fs::path writes = folder / "writes";
  create_directories(writes);
  generation.layers.push_back({target, writes, hold(writes)});
  if (place == Place::empty_layer) {
    permissions(writes, fs::perms::all | fs::perms::sticky_bit);
    return bind_mount(writes, target);
  }
  permissions(writes, status(original(target)).permissions());
  const auto is_below = [&](const fs::path& point) { return point != target && is_within(point, target); };
  if (std::ranges::any_of(mount_points_, is_below)) {
    bind_mount(writes, target);
    return copy_entries(generation, target);
  }
  create_directory(folder / "work");
  // The paths go through descriptors, since mount options have no quoting.
  const Descriptor lower = hold(original(target));
  mount_new("overlay", target, inert,
            fmt::format("userxattr,lowerdir={},upperdir={},workdir={}", path_through(lower).string(), writes.string(),
                        (folder / "work").string()));
}

// overlayfs refuses a folder that has mounts in it, so each of its entries gets a layer of its own.
void FileView::copy_entries(Generation& generation, const fs::path& folder) {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(original(folder), gone)) {
    const fs::path target = folder / entry.path().filename();
    const fs::file_type type = entry.symlink_status(gone).type();
    if (type == fs::file_type::symlink) copy_symlink(entry.path(), target, gone);
    if (type != fs::file_type::directory && type != fs::file_type::regular) continue;
    try {
      make_mount_point(entry.path(), target);
      if (type == fs::file_type::directory) {
        add_layer(generation, target, Place::layer);
        continue;
      }
    } catch (const std::system_error&) {
      // overlayfs refuses some file systems. Such a folder is shown read-only, as a file is.
    }
    if (mount(entry.path().c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0) make_read_only(target);
  }
}

bool FileView::has_writes() const {
  if (stack_.empty()) return false;
  return stack_.back().has_own_writes || std::ranges::any_of(stack_.back().layers, [](const Layer& layer) {
           struct stat status {};
           return fstat(layer.handle.get(), &status) != 0 || marks_of(status) != marks_of(layer.untouched);
         });
}

std::uint64_t FileView::layer_bytes() const {
  struct statfs status {};
  fstatfs(store_.get(), &status);
  return (status.f_blocks - status.f_bfree) * static_cast<std::uint64_t>(status.f_bsize);
}

void FileView::copy_writes(const fs::path& folder) const {
  if (!has_writes()) return;
  for (const Layer& layer : stack_.back().layers) {
    if (std::error_code unreadable; is_empty(layer.writes, unreadable)) continue;
    copy_tree(layer.writes, folder / layer.target.relative_path());
  }
}

}  // namespace cordon
