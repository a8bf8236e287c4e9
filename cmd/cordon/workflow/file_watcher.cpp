#include "workflow/file_watcher.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "workflow/rebuild_detector.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto quiet_time = 150ms;
// A file that stays open, or never stops changing, must not hold up the watch.
constexpr auto longest_settling = 10s;

bool may_be_source(std::string_view name) {
  return !name.starts_with('.') && !name.starts_with('#') && !name.ends_with('~');
}

bool is_build_folder(const fs::path& folder) {
  return std::ranges::any_of(std::array{"CMakeCache.txt", "config.status", "meson-info"},
                             [&](const char* marker) { return access((folder / marker).c_str(), F_OK) == 0; });
}

}  // namespace

FileWatcher::FileWatcher()
    : events_(checked("starting inotify", [] { return inotify_init1(IN_CLOEXEC | IN_NONBLOCK); })) {}

// Any folder above it may be replaced too.
void FileWatcher::add_file(fs::path path) {
  while (path.has_relative_path() && folders_[path.parent_path()].names.insert(path.filename()).second)
    path = path.parent_path();
}

void FileWatcher::add_entries_of(const fs::path& folder) {
  folders_[folder].is_whole = true;
  add_file(folder);
}

void FileWatcher::watch(const fs::path& folder) {
  constexpr std::uint32_t kinds = IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR;
  const int number = inotify_add_watch(events_.get(), folder.c_str(), kinds);
  if (number < 0 && errno == ENOSPC) {
    throw std::system_error(std::make_error_code(std::errc::too_many_files_open),
                            "watching " + folder.string() + " needs a higher fs.inotify.max_user_watches");
  }
  if (number >= 0) watches_[number].insert(folder);
}

// A folder is watched before it is listed, so that no new one slips between the two.
void FileWatcher::watch_tree(const fs::path& folder) {
  folders_[folder].is_in_tree = true;
  watch(folder);
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); entry != fs::directory_iterator(); entry.increment(gone)) {
    const fs::path& path = entry->path();
    if (entry->is_symlink(gone) || !entry->is_directory(gone) || !may_be_source(path.filename().native())) continue;
    is_build_folder(path) ? void(folders_[path].is_in_tree = false) : watch_tree(path);
  }
}

void FileWatcher::refresh_all() {
  for (const fs::path& tree : trees_) watch_tree(tree);
  refresh_files();
}

void FileWatcher::refresh_files() {
  for (const auto& [path, folder] : folders_) {
    if (folder.is_whole || !folder.names.empty()) watch(path);
  }
}

bool FileWatcher::note(const fs::path& folder, const std::string& name, bool is_new) {
  const Folder& wanted = folders_[folder];
  const bool is_file = wanted.is_whole || wanted.names.contains(name);
  const bool is_source = wanted.is_in_tree && may_be_source(name);
  if (is_file) changed_.files.insert(folder / name);
  if (is_source && changed_.sources.insert(folder / name).second && is_new) created_.insert(folder / name);
  return is_file || is_source;
}

bool FileWatcher::read_events(std::chrono::milliseconds most) {
  const auto deadline = std::chrono::steady_clock::now() + most;
  for (bool matters = false;;) {
    alignas(inotify_event) std::array<char, 16384> block;
    const ssize_t size = read(events_.get(), block.data(), block.size());
    for (ssize_t place = 0; place < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(block.data() + place);
      place += static_cast<ssize_t>(sizeof event + event.len);
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        changed_.files.insert("/");
        changed_.sources.insert(trees_.begin(), trees_.end());
        matters = true;
      }
      if (event.len == 0) continue;
      for (const fs::path& folder : watches_[event.wd])
        matters |= note(folder, event.name, (event.mask & IN_CREATE) != 0);
    }
    if (size > 0) continue;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (matters || (most >= 0ms && left <= 0ms)) return matters;
    pollfd readable{events_.get(), POLLIN, 0};
    checked("waiting for a change",
            [&] { return poll(&readable, 1, most < 0ms ? -1 : static_cast<int>(left.count())); });
  }
}

FileWatcher::Changed FileWatcher::take() {
  read_events(0ms);
  for (const std::string& path : std::exchange(created_, {})) {
    if (access(path.c_str(), F_OK) != 0) changed_.sources.erase(path);
  }
  return std::exchange(changed_, {});
}

FileWatcher::Changed FileWatcher::await(std::chrono::milliseconds most) {
  read_events(most);
  const auto deadline = std::chrono::steady_clock::now() + longest_settling;
  while (read_events(quiet_time) || std::ranges::any_of(changed_.files, is_being_written)) {
    if (std::chrono::steady_clock::now() > deadline) break;
  }
  return take();
}

}  // namespace cordon
