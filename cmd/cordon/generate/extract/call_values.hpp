// Reads the values of a call from a thread that has stopped at its beginning or at its end.
#pragma once

#include "generate/extract/recorded_call.hpp"
#include "isolation/stacks/address_space.hpp"
#include "isolation/stacks/machine.hpp"

namespace cordon {

// False if the function has yet to store its arguments where the debug information expects them. `caller_stack` is the
// stack pointer before the call.
bool read_arguments(RecordedCall& call, pid_t thread, const AddressSpace& space, const Registers& registers,
                    Address caller_stack);

void read_results(RecordedCall& call, pid_t thread, const Registers& on_entry, const Registers& on_return);

}  // namespace cordon
