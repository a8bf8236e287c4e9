#include "isolation/scratch.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <vector>

namespace cordon {
namespace {

// A socket's path holds 107 bytes.
constexpr std::size_t longest_base = 40;

constexpr int deepest_descent = 64;
constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

std::vector<std::string> entries_of(int folder) {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 4096> block;
  lseek(folder, 0, SEEK_SET);
  for (ssize_t size = 0; (size = syscall(SYS_getdents64, folder, block.data(), block.size())) > 0;) {
    for (const char* place = block.data(); place < block.data() + size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(place);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      place += entry->d_reclen;
    }
  }
  return names;
}

// The top of a tree that is being removed, and the names in it that are still to go.
struct Top {
  int folder;
  std::vector<std::string> pending;
  std::size_t lifted = 0;
};

// Each level holds a descriptor, so the deep part of a tree is moved up to its top, and removed from there.
bool lift(int parent, const char* name, Top& top) {
  std::string new_name;
  do {
    new_name = "lifted-" + std::to_string(top.lifted++);
  } while (faccessat(top.folder, new_name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0);
  if (renameat(parent, name, top.folder, new_name.c_str()) != 0) return false;
  top.pending.push_back(std::move(new_name));
  return true;
}

// By descriptor, because a test's tree may be deeper than a path can say.
bool remove_entry(int parent, const char* name, Top* top = nullptr, int depth = 0) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return true;
  if (errno != EISDIR) return false;
  // Only if access is denied: root needs no chmod, and another user could have replaced the folder with a link.
  if (faccessat(parent, name, R_OK | W_OK | X_OK, AT_EACCESS) != 0) fchmodat(parent, name, S_IRWXU, 0);
  if (top != nullptr && depth > deepest_descent) return lift(parent, name, *top);
  if (const Descriptor folder(openat(parent, name, folder_flags)); folder) {
    Top here{folder.get(), entries_of(folder.get())};
    while (!here.pending.empty()) {
      const std::string entry = std::move(here.pending.back());
      here.pending.pop_back();
      remove_entry(folder.get(), entry.c_str(), top != nullptr ? top : &here, depth + 1);
    }
  }
  return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

mode_t mode_for_tests() { return geteuid() == 0 ? S_ISVTX | ACCESSPERMS : S_IRWXU; }

}  // namespace

void let_tests_write(const std::filesystem::path& folder) { chmod(folder.c_str(), mode_for_tests()); }

void let_tests_through(const std::filesystem::path& folder) {
  chmod(folder.c_str(), mode_for_tests() & (S_IRWXU | S_IXGRP | S_IXOTH));
}

void remove_tree(const std::filesystem::path& path) { remove_entry(AT_FDCWD, path.c_str()); }

std::error_code copy_tree(const std::filesystem::path& from, const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  std::error_code no_space;
  std::error_code error;
  const auto note_error = [&] {
    if (error.value() == ENOSPC || error.value() == EDQUOT || error.value() == EIO) no_space = error;
  };
  create_directories(to, error);
  note_error();
  for (const fs::directory_entry& entry : fs::directory_iterator(from, error)) {
    const fs::path target = to / entry.path().filename();
    if (entry.is_symlink(error) || entry.is_regular_file(error)) {
      fs::copy(entry.path(), target, fs::copy_options::copy_symlinks, error);
      // The library may stop after a short write, and report nothing.
      if (!error && !entry.is_symlink(error) && file_size(target, error) < entry.file_size(error))
        error = std::make_error_code(std::errc::no_space_on_device);
    } else if (entry.is_directory(error)) {
      error = copy_tree(entry.path(), target);
    }
    note_error();
  }
  return no_space;
}

std::error_code move_tree(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code other_file_system;
  rename(from, to, other_file_system);
  if (!other_file_system) return {};
  std::error_code no_space;
  if (is_regular_file(symlink_status(from, other_file_system))) {
    unlink(to.c_str());
    copy_file(from, to, no_space);
  } else {
    no_space = copy_tree(from, to);
  }
  remove_tree(from);
  return no_space;
}

std::filesystem::path temporary_base() {
  const char* const variable = std::getenv("TMPDIR");
  const std::string base = variable != nullptr ? variable : "";
  // LD_PRELOAD, which names a link in here, splits at spaces and colons.
  const bool suits = base.starts_with('/') && base.size() <= longest_base &&
                     base.find_first_of(" :") == std::string::npos && access(base.c_str(), W_OK | X_OK) == 0;
  return suits ? base : "/tmp";
}

TemporaryFolder::TemporaryFolder()
    : folder_(make_locked_folder(temporary_base(), "creating a temporary folder in " + temporary_base().string())) {}

ReusedFolder::ReusedFolder(std::filesystem::path path) : path_(std::move(path)) { create(); }

void ReusedFolder::create() {
  mkdir(path_.parent_path().c_str(), S_IRWXU);
  checked("creating " + path_.string(), [&] { return mkdir(path_.c_str(), S_IRWXU); });
  let_tests_through(path_.parent_path());
  let_tests_write(path_);
  folder_ = Descriptor(checked("opening " + path_.string(), [&] { return open(path_.c_str(), folder_flags); }));
}

void ReusedFolder::mark() { marked_ = entries_of(folder_.get()); }

bool ReusedFolder::make_empty(bool spare_marked) {
  struct stat named {};
  struct stat held {};
  bool intact = lstat(path_.c_str(), &named) == 0 && fstat(folder_.get(), &held) == 0 && named.st_ino == held.st_ino &&
                (named.st_mode & ALLPERMS) == mode_for_tests();
  if (intact) {
    for (const std::string& entry : entries_of(folder_.get())) {
      if (spare_marked && std::find(marked_.begin(), marked_.end(), entry) != marked_.end()) continue;
      intact &= remove_entry(folder_.get(), entry.c_str());
    }
  }
  if (intact) return true;
  // What cannot be removed, such as a mount point, is moved out of the next case's way.
  if (!remove_entry(AT_FDCWD, path_.c_str())) {
    std::filesystem::rename(path_, path_.string() + "-" + std::to_string(named.st_ino));
  }
  create();
  return false;
}

}  // namespace cordon
