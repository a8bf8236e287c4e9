// A CTest build folder as a source of tests.
#pragma once

#include "sources/test_source.hpp"

namespace cordon {

extern const SourceKind ctest_source;

// Leaves it to load() to refuse a folder that is no tree.
std::shared_ptr<TestSource> open_ctest_tree(const std::filesystem::path& folder, const SourceOptions& options);

}  // namespace cordon
