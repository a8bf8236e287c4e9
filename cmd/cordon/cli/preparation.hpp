// From the command line to the entries and options of a run.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/arguments.hpp"

namespace cordon {

struct Preparation {
  // Its entries are a copy of those from `first_entry` on, as they were read.
  struct Tree {
    std::filesystem::path folder;
    CtestTree tree;
    std::size_t first_entry = 0;
  };

  std::vector<Entry> entries;
  RunOptions options;
  std::vector<Tree> trees;
};

// Builds first, if asked to. Throws UsageError.
Preparation prepare(Arguments arguments);

}  // namespace cordon
