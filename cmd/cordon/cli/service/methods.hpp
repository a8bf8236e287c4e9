// What each method of the service does. Each reads its parameters at once, throwing RpcError,
// and returns the work for a Task.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/service/rpc.hpp"

namespace cordon::service {

using Words = std::vector<std::string>;
using Work = std::function<Json()>;

// A misspelt `tests` would otherwise run everything.
void allow_only(const Json& params, std::initializer_list<std::string_view> keys);

// `words` are those of `cordon serve`. Besides `tests`, the result has their `builds`, and the `stamps` for a
// RebuildDetector.
Work to_list(const Words& words, const Json& params);
// Prints the run's events.
Work to_run(const Words& words, const Json& params);
Work to_create(const Json& params);
// This method has no parameters, so it is the work itself.
Json describe_registry();

}  // namespace cordon::service
