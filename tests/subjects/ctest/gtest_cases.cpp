// Cases of each kind that gtest_discover_tests names differently. Each prints how many its process has run.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "faults.hpp"

namespace {

void count_case() {
  static int cases = 0;
  std::printf("case %d of this process\n", ++cases);
}

TEST(Plain, First) { count_case(); }
TEST(Plain, Second) { count_case(); }
TEST(Plain, Fails) { FAIL() << "as planned"; }
TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(Plain, DISABLED_Off) { FAIL(); }
TEST(Plain, SeesColour) { EXPECT_STREQ(std::getenv("COLOUR"), "green"); }

class Number : public testing::TestWithParam<int> {};
TEST_P(Number, IsOdd) { EXPECT_EQ(GetParam() % 2, 1); }
INSTANTIATE_TEST_SUITE_P(Small, Number, testing::Values(7, 8));

template <typename Type>
class Size : public testing::Test {};
using Types = testing::Types<char, int>;
TYPED_TEST_SUITE(Size, Types, );
TYPED_TEST(Size, IsOne) { EXPECT_EQ(sizeof(TypeParam), 1U); }

TEST(Fault, Crashes) { store_at_zero(); }
TEST(Fault, QuitsEarly) { quit_early(); }

}  // namespace
