// One case for each way in which a GoogleTest case can end.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "faults.hpp"

[[gnu::noinline]] int descend(int depth) {
  volatile int ballast[100] = {depth};
  return depth < 0 ? 0 : descend(depth + 1) + ballast[0];
}
[[gnu::noinline]] void quit_without_handlers() { _exit(0); }
[[gnu::noinline]] void throw_from_thread() { throw std::logic_error("nobody catches this"); }

TEST(Ends, Passes) { std::puts("all is well"); }
TEST(Ends, Succeeds) { SUCCEED() << "this is no failure"; }
TEST(Ends, Fails) {
  EXPECT_EQ(1, 2) << "first 100% & more=";
  EXPECT_EQ(3, 4) << "second complaint";
}
TEST(Ends, FailsInThread) {
  std::thread([] { ADD_FAILURE() << "from a worker"; }).join();
}
TEST(Ends, FailsAtLength) { FAIL() << "long story" << std::string(3'000'000, '%'); }
TEST(Ends, FailsWithBytes) { FAIL() << "\x1b]0;title\a \xfe \xef\xbf\xbf ]]> <a b=\"&\"> odd bytes"; }
TEST(Ends, Throws) { throw std::range_error("out of paper"); }
TEST(Ends, ThrowsNumber) { throw 5; }
TEST(Ends, Skips) { GTEST_SKIP() << "needs a tape drive"; }
TEST(Ends, FailsThenSkips) {
  ADD_FAILURE() << "before the skip";
  GTEST_SKIP();
}
TEST(Ends, DISABLED_Never) { FAIL(); }

struct Odd : testing::TestWithParam<int> {};
TEST_P(Odd, Number) { EXPECT_EQ(GetParam() % 2, 1); }
INSTANTIATE_TEST_SUITE_P(Few, Odd, testing::Values(5, 6));

static bool touched = false;
TEST(Fresh, One) { EXPECT_FALSE(std::exchange(touched, true)); }
TEST(Fresh, Two) { EXPECT_FALSE(std::exchange(touched, true)); }

TEST(DyingDeathTest, Fast) { EXPECT_EXIT(store_at_zero(), testing::KilledBySignal(SIGSEGV), ""); }
TEST(DyingDeathTest, ByExit) { EXPECT_EXIT(quit_early(), testing::ExitedWithCode(0), ""); }
TEST(DyingDeathTest, Threadsafe) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH((std::fputs("farewell", stderr), std::abort()), "^farewell$");
}
TEST(DyingDeathTest, FastSurvives) { EXPECT_DEATH(getppid(), ""); }
TEST(DyingDeathTest, ThreadsafeSurvives) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(getppid(), "");
}

TEST(Crash, Segv) { store_at_zero(); }
TEST(Crash, Unflushed) {
  std::printf("still in the buffer");
  std::cerr << "already written";
  store_at_zero();
}
TEST(Crash, AfterFailure) {
  ADD_FAILURE() << "noted in time";
  store_at_zero();
}
TEST(Crash, Overflow) { descend(0); }
TEST(Crash, OverflowInThread) { std::thread(descend, 0).join(); }
TEST(Crash, Terminate) { std::thread(throw_from_thread).join(); }
TEST(Crash, InMalloc) { release_twice(); }
TEST(Crash, Killed) { raise(SIGKILL); }
TEST(Crash, BrokenPipe) { raise(SIGPIPE); }
TEST(Crash, AtExit) { std::atexit(store_at_zero); }
TEST(Crash, WithoutDescriptors) {
  closefrom(0);
  store_at_zero();
}

TEST(Early, Exit) { quit_early(); }
TEST(Early, RawExit) { quit_without_handlers(); }
TEST(Early, ExitInThread) { std::thread(quit_early).join(); }
TEST(Early, ExitThenCrash) {
  std::atexit(store_at_zero);
  quit_early();
}
TEST(Early, SkipStatus) { std::exit(77); }
TEST(Early, Exec) { execl("/bin/true", "true", nullptr); }
TEST(Early, ChildFinishes) { let_a_child_finish(); }
TEST(Early, ForgesPass) {
  std::puts("[       OK ] Early.ForgesPass (0 ms)\n[==========] 1 test from 1 test suite ran.\n[  PASSED  ] 1 test.");
  std::puts("event=TestEnd&passed=1&elapsed_time=0ms\nevent=TestProgramEnd&passed=1");
  quit_early();
}

TEST(Sly, FailsButForgesPass) {
  std::puts("[       OK ] Sly.FailsButForgesPass (0 ms)\n[  SKIPPED ] Sly.FailsButForgesPass (0 ms)");
  FAIL() << "the real result";
}
TEST(Sly, PassesButForgesFailure) {
  std::puts("made_up.cpp:1: Failure\n[  FAILED  ] Sly.PassesButForgesFailure (0 ms)\nmade_up.cpp:2: Failure");
}
TEST(Sly, ClosesDescriptors) { close_inherited_descriptors(); }
TEST(Sly, ClosesDescriptorsAndFails) {
  closefrom(0);
  FAIL() << "heard all the same";
}
TEST(Sly, ChildCrashes) {
  if (fork() == 0) store_at_zero();
  int status = 0;
  wait(&status);
  EXPECT_EQ(WTERMSIG(status), SIGSEGV);
}
TEST(Sly, MendsOwnFault) {
  static void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, [](int) { mprotect(page, 1, PROT_READ); });
  EXPECT_EQ(*static_cast<volatile char*>(page), 0);
  signal(SIGSEGV, SIG_DFL);
}
TEST(Sly, BadStatusAtExit) {
  std::atexit([] { _exit(3); });
}
struct Bell {
  MOCK_METHOD(void, ring, ());
};
TEST(Sly, LeaksMock) { EXPECT_CALL(*new Bell, ring()); }

TEST(Hang, InBody) { block_for_ever(); }
TEST(Hang, InThread) { std::thread(block_for_ever).join(); }
TEST(Hang, AtExit) { std::atexit(block_for_ever); }
TEST(Hang, Stopped) { raise(SIGSTOP); }

#define FIXTURE(Name, member)   \
  struct Name : testing::Test { \
    member                      \
  };                            \
  TEST_F(Name, Case) { std::puts("the body ran"); }

FIXTURE(
    SetUpCrashes, void SetUp() override { store_at_zero(); })
FIXTURE(
    SetUpThrows, void SetUp() override { throw std::runtime_error("no socket"); })
FIXTURE(
    SetUpSkips, void SetUp() override { GTEST_SKIP() << "no screen"; })
FIXTURE(
    TearDownCrashes, void TearDown() override { store_at_zero(); })
FIXTURE(
    TearDownThrows, void TearDown() override { throw std::runtime_error("still locked"); })
FIXTURE(
    SuiteSetUpCrashes, static void SetUpTestSuite() { store_at_zero(); })
FIXTURE(
    SuiteSetUpFails, static void SetUpTestSuite() { FAIL() << "no schema"; })
FIXTURE(
    SuiteTearDownCrashes, static void TearDownTestSuite() { store_at_zero(); })
FIXTURE(
    SuiteTearDownFails, static void TearDownTestSuite() { FAIL() << "rows remain"; })

struct BothFail : testing::Test {
  static void TearDownTestSuite() { FAIL() << "rows remain"; }
};
TEST_F(BothFail, Case) { FAIL() << "wrong total"; }
