// Five hundred cases that each leave a file and crash.
#include <gtest/gtest.h>

#include <fstream>

#include "faults.hpp"

struct Every : testing::TestWithParam<int> {};
TEST_P(Every, Crashes) {
  std::ofstream(testing::TempDir() + "/litter") << GetParam();
  store_at_zero();
}
INSTANTIATE_TEST_SUITE_P(Many, Every, testing::Range(0, 500));
