// Built for coverage. Each case reaches a line that no other does.
#include <gtest/gtest.h>

const char* season(int month) {
  if (month < 3) {
    return "winter";
  }
  if (month < 6) {
    return "spring";
  }
  if (month < 9) {
    return "summer";
  }
  if (month < 12) {
    return "autumn";
  }
  return "unreached";
}

TEST(Season, January) { EXPECT_STREQ(season(1), "winter"); }
TEST(Season, April) { EXPECT_STREQ(season(4), "spring"); }
TEST(Season, July) { EXPECT_STREQ(season(7), "summer"); }
TEST(Season, October) { EXPECT_STREQ(season(10), "autumn"); }
