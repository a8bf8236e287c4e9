#include "isolation/inputs/path_walk.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "isolation/process_tree.hpp"

namespace cordon {
namespace {

constexpr int most_links = 40;

// Zero unless the path is in a process's folder in /proc.
pid_t process_in(const std::string& path) {
  constexpr std::string_view proc = "/proc/";
  return path.starts_with(proc) ? static_cast<pid_t>(std::strtol(&path[proc.size()], nullptr, 10)) : 0;
}

bool is_at_or_below(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// Boost.Test reads these, to find out whether it runs under a debugger.
bool is_status_of_ancestor(const std::string& path) {
  const pid_t wanted = path.ends_with("/stat") || path.ends_with("/exe") ? process_in(path) : 0;
  pid_t process = getpid();
  while (wanted != 0 && process != 0 && process != wanted)
    process = process_info(process).value_or(ProcessInfo()).parent;
  return wanted != 0 && process == wanted;
}

// A process's link may lead to a pipe, a file in memory, or one that has been removed.
bool names_file(std::string_view target) { return target.starts_with('/') && !target.ends_with(" (deleted)"); }

}  // namespace

bool is_inside_test(pid_t process) {
  while (process != getpid()) {
    const auto found = process_info(process);
    if (!found) return kill(process, 0) != 0 && errno == ESRCH;
    process = found->parent;
    if (process == 0) return false;
  }
  return true;
}

bool PathWalk::is_private(const std::string& path) const {
  return process_in(path) != 0 || is_at_or_below(path, "/dev/pts") ||
         std::ranges::any_of(own_folders, [&](const std::string& folder) { return is_at_or_below(path, folder); });
}

Place PathWalk::visit(std::string path, bool is_in_own_folder) const {
  if (path == "/proc/self" || path == "/proc/thread-self") path = fmt::format("/proc/{}", thread);
  if (const pid_t process = process_in(path); process != 0) {
    const bool is_stranger = path == fmt::format("/proc/{}", process) && process != thread && !is_inside_test(process);
    if (is_stranger) log.doubt("it looks at a process outside the test");
    if (path.ends_with("/net")) log.doubt("it looks at the machine's network");
  }
  const FileFacts facts = FileFacts::of(path);
  if (facts.error == ENAMETOOLONG) log.doubt("it uses a very long path");
  const bool is_input = !is_in_own_folder && !is_private(path) && !log.meet(path, facts);
  return {std::move(path), facts, is_input};
}

std::optional<Place> PathWalk::to(int folder, std::string path, bool follows_last) const {
  if (is_status_of_ancestor(path)) return std::nullopt;
  if (!path.starts_with('/')) {
    const std::string start = link_target(folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread)
                                                             : fmt::format("/proc/{}/fd/{}", thread, folder));
    if (start.empty() && errno != ENOENT) log.doubt("the folder of one of its paths cannot be seen");
    if (!start.starts_with('/')) return std::nullopt;
    path = fmt::format("{}/{}", start, path);
  }
  std::vector<Place> folders;  // from the root down
  int links = 0;
  for (std::size_t first = 0; (first = path.find_first_not_of('/', first)) != std::string::npos;) {
    const std::size_t end = std::min(path.find('/', first), path.size());
    const std::string name = path.substr(first, end - first);
    first = end;
    if (name == ".." && !folders.empty()) folders.pop_back();
    if (name == "." || name == "..") continue;
    Place place = folders.empty() ? visit("/" + name, false)
                                  : visit(fmt::format("{}/{}", folders.back().path, name), !folders.back().is_input);
    const bool is_last = path.find_first_not_of('/', end) == std::string::npos;
    const bool follows = S_ISLNK(place.facts.mode) && (follows_last || end < path.size());
    if (is_last && !follows) return place;
    if (place.is_input) log.note(Use::looked_up, place.path, place.facts);
    if (follows) {
      const std::string target = link_target(place.path);
      if (process_in(place.path) != 0 && !names_file(target)) return place;
      if (++links > most_links) return std::nullopt;
      if (target.starts_with('/')) folders.clear();
      path.replace(0, std::exchange(first, 0), target);
    } else if (S_ISDIR(place.facts.mode)) {
      folders.push_back(std::move(place));
    } else {
      return std::nullopt;
    }
  }
  return folders.empty() ? visit("/", false) : folders.back();
}

}  // namespace cordon
