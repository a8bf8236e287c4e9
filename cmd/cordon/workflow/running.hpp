// What `run`, `resume` and `watch` share.
#pragma once

#include <functional>
#include <optional>

#include "workflow/preparation.hpp"

namespace cordon {

// `adjust` may change what was prepared. If it returns false, nothing runs and nothing is returned.
std::optional<RunResult> run_cases(const Arguments& arguments, const std::function<bool(Preparation&)>& adjust = {});

}  // namespace cordon
