// Makes a call from inside a test: to its executor, or else through the call log.
#pragma once

#include <span>
#include <string>

#include "protocol/rules.hpp"

namespace cordon {

// Whether this process has an executor or a call log to call.
bool is_inside_test();

// Waits for the answer, and returns its value. The call is for the nearest of this process and its `ancestors` that
// is already known to the test, or else for the last of them. Throws std::runtime_error when it is not answered.
std::string place_call(const Call& call, std::span<const Pid> ancestors = {});

}  // namespace cordon
