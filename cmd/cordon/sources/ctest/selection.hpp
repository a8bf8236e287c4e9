// Applies -R, -E, -L and the other selection options as ctest does.
#pragma once

#include <filesystem>

#include "sources/ctest/tree.hpp"

namespace cordon::ctest {

// Marks what the options leave out as filtered. An entry that ctest would not pull back in for a fixture stops
// providing it. Throws UsageError.
void select_entries(CtestTree& tree, const std::filesystem::path& folder, const CtestOptions& options,
                    std::size_t most_groups);

}  // namespace cordon::ctest
