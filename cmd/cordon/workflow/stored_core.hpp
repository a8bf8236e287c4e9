// Finds the core that a run has kept of a bucket, and the program that it is of.
#pragma once

#include <string>
#include <vector>

#include "workflow/single_case.hpp"

namespace cordon {

struct StoredCore {
  std::string path;
  std::string program;
  std::vector<std::string> rebuilt_libraries;
};

// The choice names a bucket or one of its cases. Its path, if it has one, is a copy of the program.
// Throws UsageError when there is no core, or the program is of another build.
StoredCore find_core(const CaseChoice& choice);

}  // namespace cordon
