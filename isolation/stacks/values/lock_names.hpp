// Names a lock by the variable that holds it or leads to it, such as `this->mutex_`.
#pragma once

#include <span>
#include <string>

#include "locator.hpp"

namespace cordon {

// Empty if no global leads to it, and none of the frames' `variables`.
std::string name_of_lock(Address lock, std::span<const LocatedVariable> variables, const AddressSpace& space,
                         const MemoryView& memory);

}  // namespace cordon
