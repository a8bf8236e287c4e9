// Finds the program behind what CMake put before it: a TEST_LAUNCHER, an emulator, or a script of CMake's own.
#pragma once

#include <filesystem>
#include <vector>

#include "sources/ctest/listing.hpp"

namespace cordon::ctest {

// Moves those words from each test's `command` to its `launcher`. Any other command that names a program stays whole,
// since it may only read that file, or expect it to fail.
void separate_launchers(const std::filesystem::path& tree, std::vector<Test>& tests);

}  // namespace cordon::ctest
