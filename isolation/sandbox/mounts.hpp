// The few things that a sandbox does with mounts. Each throws std::system_error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"

namespace cordon {

// A handle that still leads to the file when a later mount hides it, and a path that goes through that handle.
Descriptor hold(const std::filesystem::path& path);
std::filesystem::path path_through(const Descriptor& handle);

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);
std::vector<std::filesystem::path> mount_points();

void mount_new(const char* type, const std::filesystem::path& target, unsigned long flags, const std::string& options);
// These include the mounts below the path.
void bind_mount(const std::filesystem::path& source, const std::filesystem::path& target);
void make_read_only(const std::filesystem::path& target);
// Read-only, and without set-user-id programs or devices.
void seal_mounts(const std::filesystem::path& target);
// A copy that is mounted nowhere until it is attached.
Descriptor copy_mounts(const std::filesystem::path& target);
void attach_mounts(const Descriptor& copy, const std::filesystem::path& target);
void unmount(const std::filesystem::path& target);

// Makes an empty folder or file, as the source is, for it to be mounted on. False when the target was there.
bool make_mount_point(const std::filesystem::path& source, const std::filesystem::path& target);

}  // namespace cordon
