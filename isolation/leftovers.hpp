// Temporary files and folders that a later run can remove if their owner is killed. Their names show that cordon made
// them, and their owner holds a lock on them, which the kernel releases when it dies.
#pragma once

#include <filesystem>
#include <string_view>

#include "isolation/descriptor.hpp"

namespace cordon {

struct LockedPath {
  std::filesystem::path path;
  Descriptor lock;  // a file is open for writing
};

// Both throw std::system_error, which says that cordon was `doing` that.
LockedPath make_locked_folder(const std::filesystem::path& parent, std::string_view doing);
// Its name starts with a dot.
LockedPath make_locked_file(const std::filesystem::path& parent, std::string_view doing);

// Makes a folder whose name another process has chosen, with its parents. It has no lock if it was there already.
LockedPath make_locked_folder_at(const std::filesystem::path& path);

// Removes those in `parent` that belong to this user and are no longer locked.
void sweep_leftovers(const std::filesystem::path& parent);

}  // namespace cordon
