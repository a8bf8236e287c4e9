// The build.ninja of a Meson tree: the Meson that wrote it, and building the tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cordon::meson {

// Another release could not read the tree. If that Meson is gone, or the backend is not Ninja, it is the one on PATH.
std::vector<std::string> meson_command_of(const std::filesystem::path& tree);

// The default targets, and all that the tests depend on. Throws UsageError.
void build_tests(const std::filesystem::path& tree);

// Whether `meson test` would build something first. False if Ninja cannot be asked.
bool is_stale(const std::filesystem::path& tree);

}  // namespace cordon::meson
