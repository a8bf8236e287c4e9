// Cases that show what they share: a suite's set-up, a listener, the registry, and state within a process.
#include <gtest/gtest.h>

#include <fstream>

#include "faults.hpp"
#include "habit.hpp"

static void note(const char* word) { std::ofstream("log", std::ios::app) << word << std::endl; }

struct Costly : testing::TestWithParam<int> {
  static inline int uses = -1;
  static void SetUpTestSuite() {
    uses = 0;
    note("up");
    if (has_habit("leaves-thread")) std::thread(block_for_ever).detach();
    ASSERT_FALSE(has_habit("setup-fails"));
  }
  static void TearDownTestSuite() {
    note("down");
    EXPECT_FALSE(has_habit("teardown-fails"));
  }
};
TEST_P(Costly, Use) {
  if (GetParam() == 1) store_at_zero();
  EXPECT_EQ(++uses, 1);
  EXPECT_NE(GetParam(), 2);
}
INSTANTIATE_TEST_SUITE_P(All, Costly, testing::Range(0, 5));

struct Listener : testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override { std::printf("heard %s\n", test.name()); }
};

TEST(Registry, IsWhole) {
  const testing::UnitTest& registry = *testing::UnitTest::GetInstance();
  EXPECT_EQ(registry.total_test_count(), 14);
  EXPECT_EQ(registry.test_to_run_count(), 1);
  EXPECT_STREQ(registry.current_test_info()->name(), "IsWhole");
}
TEST(Registry, Skips) { GTEST_SKIP() << "not today"; }
TEST(RegistryDeathTest, Dies) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(store_at_zero(), "");
}

static bool polluted = false;
TEST(Order, Pollutes) { polluted = true; }
TEST(Order, Suffers) { EXPECT_FALSE(polluted); }
TEST(Order, Crashes) { store_at_zero(); }
TEST(Order, SpoilsExit) { std::atexit(store_at_zero); }
TEST(Order, Hangs) {
  if (has_habit("hangs")) block_for_ever();
}
TEST(Order, Last) { std::puts("the last words"); }

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  testing::UnitTest::GetInstance()->listeners().Append(new Listener);
  return RUN_ALL_TESTS();
}
