// What a stack says about where a Boost.Test process was.
#pragma once

#include <string>
#include <vector>

#include "protocol/facts.hpp"

namespace cordon::boost_test {

Stage stage_on(const Stack& stack);

// The path of the automatically registered case whose body is on one of the stacks; empty when there is none.
std::string case_on(const std::vector<Stack>& stacks);

}  // namespace cordon::boost_test
