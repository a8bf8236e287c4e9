// Builds drafts into one program and runs it, to keep only those that do what the recorded call did.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generate/extract/callable_functions.hpp"
#include "generate/extract/drafts.hpp"

namespace cordon {

// Leaves at most one way for each call, which is the best that `is_faithful` accepts. If the program cannot be built,
// it leaves the best way unchecked, and returns the reason.
std::string check_drafts(std::vector<Drafts>& calls, const FactoryRequest& request, CallableFunctions& functions,
                         const std::function<bool(const Attempt&)>& is_faithful);

}  // namespace cordon
