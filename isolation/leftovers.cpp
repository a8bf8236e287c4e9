#include "isolation/leftovers.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <random>
#include <string>

#include "isolation/scratch.hpp"

namespace cordon {
namespace {

constexpr std::string_view name_start = "cordon-";
constexpr std::size_t code_length = 6;

std::string code_for(std::uint64_t number) {
  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::string code;
  for (; code.size() < code_length; number /= digits.size()) code += digits[number % digits.size()];
  return code;
}

// A name ends in a checksum, so that nobody else's file has one by chance. That covers this boot of this machine, since
// another machine's lock on a shared folder may not be visible here.
std::string name_with(const std::string& code) {
  static const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  return std::string(name_start) + code + code_for(std::hash<std::string>()(boot + code));
}

bool is_made_by_cordon(std::string_view name) {
  if (name.starts_with('.')) name.remove_prefix(1);
  return name.starts_with(name_start) && name == name_with(std::string(name.substr(name_start.size(), code_length)));
}

// `create` returns a descriptor, or -1 with errno set.
template <typename Create>
LockedPath make_locked(const std::filesystem::path& parent, const char* prefix, std::string_view doing, Create create) {
  for (;;) {
    LockedPath made{parent / (prefix + name_with(code_for(std::random_device()())))};
    made.lock = Descriptor(create(made.path.c_str()));
    if (!made.lock && errno != EEXIST) throw_system_error(doing);
    // A sweep may have got to it before the lock. A file system without locks has no sweeps either.
    const bool is_swept = !made.lock || (flock(made.lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                          access(made.path.c_str(), F_OK) != 0;
    if (!is_swept) return made;
  }
}

}  // namespace

LockedPath make_locked_folder(const std::filesystem::path& parent, std::string_view doing) {
  return make_locked(parent, "", doing, [](const char* path) {
    if (mkdir(path, S_IRWXU) != 0) return -1;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT) errno = EEXIST;  // it was swept, so the next name is tried
    return folder;
  });
}

LockedPath make_locked_file(const std::filesystem::path& parent, std::string_view doing) {
  return make_locked(parent, ".", doing,
                     [](const char* path) { return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); });
}

LockedPath make_locked_folder_at(const std::filesystem::path& path) {
  LockedPath made{path};
  // A sweep may get to it before the lock.
  while (create_directories(path)) {
    made.lock = Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    flock(made.lock.get(), LOCK_EX);
  }
  return made;
}

void sweep_leftovers(const std::filesystem::path& parent) {
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(parent, unreadable), end; entry != end; entry.increment(unreadable)) {
    if (!is_made_by_cordon(entry->path().filename().native())) continue;
    const Descriptor lock(open(entry->path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat facts {};
    if (lock && fstat(lock.get(), &facts) == 0 && facts.st_uid == geteuid() &&
        flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
      remove_tree(entry->path());
  }
}

}  // namespace cordon
