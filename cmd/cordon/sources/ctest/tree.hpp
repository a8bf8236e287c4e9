// Reads a CTest build folder into entries.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/entry.hpp"

namespace cordon {

// Patterns are in CMake's dialect.
struct CtestOptions {
  std::string configuration;                 // -C
  std::string include;                       // -R
  std::string exclude;                       // -E
  std::vector<std::string> labels;           // -L: each must match a label
  std::vector<std::string> excluded_labels;  // -LE: an entry is left out when each matches a label
  bool rerun_failed = false;
  std::optional<Duration> timeout;             // --timeout, which loses to a TIMEOUT property
  std::vector<std::string> environment;        // a preset's, for ctest and for each entry: NAME=value sets, NAME unsets
  std::string numbers;                         // -I: "start,end,stride,number,number...", or a file that holds that
  bool numbers_add = false;                    // -U: they add to what the patterns select
  std::vector<std::string> unwanted_setups;    // -FS: fixtures whose setup is not pulled in
  std::vector<std::string> unwanted_cleanups;  // -FC
  std::string names_file;                      // --tests-from-file; like the other files, relative to the tree
  std::string excluded_names_file;             // --exclude-from-file
};

struct CtestTree {
  // All of the tree's, in order. Those that the options leave out are `filtered`.
  std::vector<Entry> entries;
  std::vector<std::size_t> not_listed_as_failed;  // the entries that only --rerun-failed leaves out
  std::vector<std::string> notices;
  std::vector<std::string> ctest_names;                     // of each entry, before repeats were numbered
  std::vector<std::string> environment;                     // the changes that ctest makes for all that it runs
  std::optional<std::filesystem::path> resource_spec_file;  // the tree's own, which --resource-spec-file replaces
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

// Writes LastTestsFailed.log, for --rerun-failed under either runner. `failed` holds Entry::name of entries of
// the tree. As under ctest, a run without failures leaves the last list in place.
void record_failed_tests(const std::filesystem::path& folder, const CtestTree& tree,
                         const std::vector<std::string>& failed);

}  // namespace cordon
