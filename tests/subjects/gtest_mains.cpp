// Custom `main` functions and global environments, around a case that passes and one that fails.
#include <gtest/gtest.h>

#include <cstdio>

#include "faults.hpp"
#include "habit.hpp"

TEST(Pair, Good) { std::puts("the body ran"); }
TEST(Pair, Bad) { EXPECT_TRUE(has_habit("mended")) << "not mended"; }

struct World : testing::Environment {
  void SetUp() override {
    if (has_habit("setup-crashes")) store_at_zero();
    if (has_habit("setup-skips")) GTEST_SKIP() << "wrong planet";
    ASSERT_FALSE(has_habit("setup-fails")) << "no world";
  }
  void TearDown() override {
    if (has_habit("teardown-crashes")) store_at_zero();
    EXPECT_FALSE(has_habit("teardown-fails")) << "world left dirty";
  }
};

[[maybe_unused]] static const bool started = [] {
  if (has_habit("dead-on-arrival")) store_at_zero();
  if (has_habit("leaves-before-main")) quit_early();
  return true;
}();

int main(int count, char** words) {
  if (has_habit("re-execs") && std::getenv("SECOND_LIFE") == nullptr) {
    setenv("SECOND_LIFE", "1", 1);
    execv(words[0], words);
  }
  if (has_habit("chatters")) std::printf("no newline after this");
  if (has_habit("ignores-argv")) {
    testing::InitGoogleTest();
  } else {
    testing::InitGoogleTest(&count, words);
  }
  for (int index = 1; index < count; ++index) std::fprintf(stderr, "<%s>", words[index]);
  if (has_habit("own-filter")) GTEST_FLAG_SET(filter, GTEST_FLAG_GET(list_tests) ? "*" : "Pair.Good");
  if (has_habit("repeats")) GTEST_FLAG_SET(repeat, 2);
  if (has_habit("no-printer")) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
  }
  testing::AddGlobalTestEnvironment(new World);
  int status = RUN_ALL_TESTS();
  if (has_habit("runs-twice")) status |= RUN_ALL_TESTS();
  if (has_habit("calls-exit")) std::exit(status);
  if (has_habit("own-status") && !GTEST_FLAG_GET(list_tests)) return 4;
  return has_habit("drops-result") ? 0 : status;
}
