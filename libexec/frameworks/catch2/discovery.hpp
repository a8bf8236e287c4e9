// Recognises a Catch2 program, and asks it for its cases and for those that the user's test spec selects.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::catch2 {

bool holds_catch2(const ProgramImage& image);
Listing discover(const Subject& subject, const TryProgram& try_program);

}  // namespace cordon::catch2
