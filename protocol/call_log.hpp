// Multi-process tests without an executor. Each process appends its calls to one file in memory, and replays that
// file through its own copy of the rules. The rules are pure, so all copies agree.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "protocol/rules.hpp"

namespace cordon {

inline constexpr const char* call_log_variable = "CORDON_CALL_LOG";

// Begins a test that this process owns. Every process that it starts from now on is part of the test.
void open_call_log();
bool owns_call_log();

// `request` is an encoded Call. Failures are printed to standard error.
std::string call_through_log(std::string_view request, std::span<const Pid> ancestors);

// Waits for the connections that the verdict depends on. Returns `passed` except in the log's owner.
Outcome conclude_call_log();

}  // namespace cordon
