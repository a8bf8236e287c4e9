// Temporary folders, whatever a test has done to them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "isolation/leftovers.hpp"

namespace cordon {

// A test that starts as root may switch to any user. So root makes its folders for tests writable by all, like /tmp,
// and lets everyone pass through those above them. Any other user's folders stay private.
void let_tests_write(const std::filesystem::path& folder);
void let_tests_through(const std::filesystem::path& folder);

// Removes a folder and all in it, read-only parts too. Never follows a link.
void remove_tree(const std::filesystem::path& path);

// Adds what is in one folder to another, which it makes. Sockets, devices and what cannot be read are left out.
// Returns an error only if something was cut for lack of space.
std::error_code copy_tree(const std::filesystem::path& from, const std::filesystem::path& to);

// As copy_tree, but `from` is gone afterwards. It may also be a single file, which then replaces `to`.
std::error_code move_tree(const std::filesystem::path& from, const std::filesystem::path& to);

// TMPDIR, or /tmp where that would leave no room for a socket's name.
std::filesystem::path temporary_base();

// A private folder there. If its owner is killed, `sweep_leftovers` removes it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(path()); }

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path; }

 private:
  LockedPath folder_;
};

// A folder that is emptied for each case. It is reused, because making and removing one costs as much as a fork.
class ReusedFolder {
 public:
  explicit ReusedFolder(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // False when the folder had to be made anew. A process that was working in the old one cannot be reused.
  bool make_empty(bool spare_marked = false);
  // Marks what it holds now.
  void mark();

 private:
  void create();

  std::filesystem::path path_;
  Descriptor folder_;
  std::vector<std::string> marked_;
};

}  // namespace cordon
