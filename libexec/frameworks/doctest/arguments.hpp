// What the user asks of doctest through its flags.
#pragma once

#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon::doctest {

struct Arguments {
  std::vector<std::string> name_filters;   // --test-case
  std::vector<std::string> other_filters;  // on files and suites, and exclusions
  std::vector<std::string> no_skip;
  std::vector<std::string> others;
  std::string conflict;  // why a flag conflicts with cordon's, with advice
};

Arguments sort_arguments(const Program& program, const ProgramImage& image);

}  // namespace cordon::doctest
