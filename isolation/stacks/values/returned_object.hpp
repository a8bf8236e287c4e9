// Where the calling convention leaves a function's result.
#pragma once

#include "../machine.hpp"
#include "object.hpp"

namespace cordon {

// The registers are those at the function's first instruction, and those just after its return.
Object returned_object(const Type& type, const Registers& on_entry, const Registers& on_return);

}  // namespace cordon
