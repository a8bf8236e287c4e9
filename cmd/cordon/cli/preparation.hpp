// From the command line to the entries and options of a run.
#pragma once

#include <vector>

#include "cli/arguments.hpp"

namespace cordon {

struct Preparation {
  std::vector<Entry> entries;
  RunOptions options;
};

// Throws UsageError.
Preparation prepare(const Arguments& arguments);

}  // namespace cordon
