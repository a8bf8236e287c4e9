// Runs the tests with their reports, history and hooks, for `run`, `resume`, `watch` and `serve`.
#pragma once

#include <functional>
#include <optional>

#include "workflow/preparation.hpp"

namespace cordon {

// `adjust` may change what was prepared. If it returns false, nothing runs and nothing is returned.
std::optional<RunResult> run_cases(const Arguments& arguments, const std::function<bool(Preparation&)>& adjust = {});

}  // namespace cordon
