// Lets the executor copy a thread's stack before an exception unwinds it, for the values in its frames.
#pragma once

#include <cstdint>

namespace cordon::preload {

// `handler` is the address that will catch the exception. One that keeps catching without a report gets no more pauses.
void pause_at_throw(std::uint32_t number, std::uintptr_t handler);
// Call it when the framework reports something.
void allow_more_pauses();

}  // namespace cordon::preload
