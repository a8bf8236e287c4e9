// The verdict that follows from how a process ended, whatever its cases reported. Part of the judge; no I/O.
#pragma once

#include <optional>

#include "model/policy.hpp"
#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// Unresolved after a crash, a timeout, an early exit or the like; otherwise nothing. `err` is the last case's stderr.
std::optional<Verdict> verdict_on_abnormal_end(const ProcessEnded& end, std::string_view err, const Policy& policy);

// Judges the exit status, and a sanitizer's report at exit.
Verdict verdict_on_exit(const ProcessEnded& end);

}  // namespace cordon
