// What `cordon exec` prints: the command's own output, and on standard error whatever cordon has to add.
#pragma once

#include <memory>

#include "model/events.hpp"

namespace cordon {

// It counts in `processes` the test processes that start, other than listings and second opinions.
std::unique_ptr<Observer> make_pass_through(bool verbose, std::size_t& processes);

}  // namespace cordon
