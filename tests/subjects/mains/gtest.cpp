// A GoogleTest program whose `main` has habits.
#include <gtest/gtest.h>

#include "mains/habits.hpp"

#line 1200
TEST(Six, first) { EXPECT_TRUE(passes("first")); }
TEST(Six, second) { EXPECT_TRUE(passes("second")); }
TEST(Six, third) { EXPECT_TRUE(passes("third")); }
TEST(Six, fourth) { EXPECT_TRUE(passes("fourth")); }
TEST(Six, fifth) { EXPECT_TRUE(passes("fifth")); }
TEST(Six, slow) { EXPECT_TRUE(passes("slow")); }

static bool Succeeded(int status) { return status == 0; }
TEST(Odd, DISABLED_Wording) { EXPECT_PRED1(Succeeded, 7); }

int main(int count, char** words) {
  if (!before_parsing(count, words)) return status_of_child == 0 ? 0 : 1;
  testing::InitGoogleTest(&count, words);
  after_parsing();
  if (has_habit("replaces-filter")) GTEST_FLAG_SET(filter, "-*slow");
  if (has_habit("adds-to-filter")) GTEST_FLAG_SET(filter, GTEST_FLAG_GET(filter) + "-*slow");
  if (has_habit("selects-all")) GTEST_FLAG_SET(filter, "Six.*");
  if (has_habit("sets-output")) GTEST_FLAG_SET(output, "xml:results.xml");
  if (has_habit("sets-reporter")) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
  }
  if (has_habit("sets-order")) GTEST_FLAG_SET(shuffle, true);
  if (has_habit("stops-early")) GTEST_FLAG_SET(fail_fast, true);
  if (has_habit("matches-nothing")) GTEST_FLAG_SET(filter, "None.*");
  if (has_habit("splits")) {
    GTEST_FLAG_SET(filter, "*second");
    const int first_result = RUN_ALL_TESTS();
    GTEST_FLAG_SET(filter, "*fifth");
    return first_result | RUN_ALL_TESTS();
  }
  if (has_habit("mends-and-repeats")) {
    [[maybe_unused]] const int dropped = RUN_ALL_TESTS();
    setenv("HABITS", "mended", 1);
  }
  return exit_status(RUN_ALL_TESTS());
}
