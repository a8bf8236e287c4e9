// A thousand cases. Number VICTIM fails once all the POLLUTERS have run in its process, and number CRASHER crashes.
// Each start of the program adds a byte to ./starts.
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "faults.hpp"

static std::set<int> numbers_in(const char* variable) {
  const char* const text = std::getenv(variable);
  std::istringstream words(text != nullptr ? text : "");
  return {std::istream_iterator<int>(words), {}};
}

static std::set<int> yet_to_pollute = [] {
  std::ofstream("starts", std::ios::app) << '.';
  return numbers_in("POLLUTERS");
}();

struct Many : testing::TestWithParam<int> {};
TEST_P(Many, Case) {
  if (numbers_in("CRASHER").contains(GetParam())) store_at_zero();
  if (numbers_in("VICTIM").contains(GetParam())) {
    EXPECT_FALSE(yet_to_pollute.empty());
  }
  yet_to_pollute.erase(GetParam());
}
INSTANTIATE_TEST_SUITE_P(All, Many, testing::Range(0, 1000));
