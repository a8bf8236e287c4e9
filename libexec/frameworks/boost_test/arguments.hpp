// What the user asks of Boost.Test through its flags and variables.
#pragma once

#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon::boost_test {

struct Arguments {
  std::vector<std::string> filters;      // the values of --run_test
  std::string log_level;                 // empty when not given
  std::vector<std::string> others;       // with `--` and all that follows it
  std::vector<std::string> environment;  // removes the inherited variables that could falsify a run
  std::string conflict;                  // why a setting conflicts with cordon's, with advice
};

Arguments sort_arguments(const Program& program, const Environment& environment);

// The same settings as variables, which a `main` can neither drop nor repeat. Each flag is --name=value.
std::vector<std::string> as_variables(const std::vector<std::string>& flags);

// For a program that runs with its own arguments: removes the inherited variables that could make it look green.
std::vector<std::string> untouched_environment(const Program& program);

}  // namespace cordon::boost_test
