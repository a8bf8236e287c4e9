// Annotations for GitHub Actions, which it shows beside the failing lines.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "model/events.hpp"

namespace cordon {

// A workflow command on each line. `workspace` is the root of the checkout.
std::string annotations_of(const RunResult& run, const std::filesystem::path& workspace);

// Prints them when the run ends. Borrows the descriptor, and reads GITHUB_WORKSPACE.
std::unique_ptr<Observer> make_annotator(int descriptor);

}  // namespace cordon
