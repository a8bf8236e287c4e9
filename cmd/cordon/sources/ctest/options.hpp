// The options of ctest that decide how a tree is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/facts.hpp"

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

  // Whether an option is given that leaves entries out.
  [[nodiscard]] bool selects() const {
    return !include.empty() || !exclude.empty() || !labels.empty() || !excluded_labels.empty() || rerun_failed ||
           !numbers.empty() || !names_file.empty() || !excluded_names_file.empty();
  }
};

}  // namespace cordon
