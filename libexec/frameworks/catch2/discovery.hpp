// Asks a Catch2 program for its cases, and for those that the user's test spec selects.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::catch2 {

Listing discover(const Subject& subject, const TryProgram& try_program);

}  // namespace cordon::catch2
