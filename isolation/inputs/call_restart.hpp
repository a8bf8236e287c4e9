// Undoes what a signal has done to a call that waited to be heard, where a tracer sees the signal first.
#pragma once

#include <functional>

#include "isolation/inputs/watched_calls.hpp"

namespace cordon {

// For a thread that has stopped under this process's trace. If a signal has interrupted one of its calls, and that call
// `was_unheard`, it starts again after the handler, even without SA_RESTART. Returns whether that was so.
// Only x86-64 lets a tracer do this.
bool restart_interrupted_call(int thread, const std::function<bool(const PendingCall&)>& was_unheard);

}  // namespace cordon
