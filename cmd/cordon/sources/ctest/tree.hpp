// Reads a CTest build folder into entries.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "sources/test_source.hpp"

namespace cordon {

struct CtestTree {
  // All of the tree's, in order. Those that the options leave out are `filtered`.
  std::vector<Entry> entries;
  std::vector<std::string> notices;
  std::vector<std::string> ctest_names;      // of each entry, before repeats were numbered
  std::vector<std::string> environment;      // the changes that ctest makes for all that it runs
  std::filesystem::path resource_spec_file;  // the tree's own, if any, which --resource-spec-file replaces
  // The commands of CTEST_CUSTOM_PRE_TEST and CTEST_CUSTOM_POST_TEST, for run_ctest_hooks.
  std::vector<std::string> before_tests;
  std::vector<std::string> after_tests;
};

bool is_ctest_tree(const std::filesystem::path& folder);

// Runs no hook, and leaves the tree's Testing folder as it is. Throws UsageError.
CtestTree load_ctest_tree(const std::filesystem::path& folder, const CtestOptions& options);

// Runs the commands in the folder up to the first that fails, and says what went wrong with that one.
// ctest runs no entry after a failure in `before_tests`, and fails the run for one in either list.
std::optional<std::string> run_ctest_hooks(const std::filesystem::path& folder,
                                           const std::vector<std::string>& commands,
                                           const std::vector<std::string>& environment = {});

// Writes LastTestsFailed.log, for --rerun-failed under either runner. `failed` has a flag for each entry of the tree.
// As under ctest, a run without failures leaves the last list in place.
void record_failed_tests(const std::filesystem::path& folder, const CtestTree& tree, const std::vector<bool>& failed);

}  // namespace cordon
