// Runs the tests with their reports, history and hooks, for `run`, `exec`, `resume`, `watch` and `serve`.
#pragma once

#include <functional>
#include <optional>

#include "workflow/preparation.hpp"

namespace cordon {

// `adjust` may change what was prepared. If it returns false, nothing runs and nothing is returned.
// `observer`, if there is one, sees each event before the reports do.
std::optional<RunResult> run_cases(const Arguments& arguments, const std::function<bool(Preparation&)>& adjust = {},
                                   std::unique_ptr<Observer> observer = nullptr);

}  // namespace cordon
