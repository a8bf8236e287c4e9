// Prepares a run that records its cases' inputs, and may leave out the unchanged ones.
#pragma once

#include "workflow/preparation.hpp"

namespace cordon {

// Null if the run records nothing. Call it once the other options are final.
std::shared_ptr<Changes> load_changes(const Arguments& arguments, Preparation& tests);

}  // namespace cordon
