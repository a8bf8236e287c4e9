// Recognises the tests that cordon_add_tests, gtest_discover_tests, catch_discover_tests and doctest_discover_tests
// add.
#pragma once

#include <optional>
#include <string>

#include "sources/ctest/listing.hpp"

namespace cordon::ctest {

struct Discovery {
  std::string program;
  std::size_t place = 0;  // of the program in the command
  std::string name;       // the framework's own
  Words arguments;        // without the one that selects
  // It has words before its program, output flags or patterns of its own, or selects more than that case.
  bool runs_as_written = false;
};

std::optional<Discovery> recognise_discovery(const Test& test);

}  // namespace cordon::ctest
