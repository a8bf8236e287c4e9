// The soak's GoogleTest program. A case's suite says how it ends, and suite.py knows what that must be reported as.
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace {

class Case : public testing::TestWithParam<int> {
  void SetUp() override {
    prctl(PR_SET_NAME, "case", 0, 0, 0);  // so that the soak never takes it for a fork server
    const testing::TestInfo& info = *testing::UnitTest::GetInstance()->current_test_info();
    std::ofstream(std::getenv("SOAK_STARTS"), std::ios::app) << info.test_suite_name() << '.' << info.name() << '\n';
    std::ofstream(std::string(std::getenv("TMPDIR")) + "/litter") << "for cordon to remove\n";
    usleep(static_cast<useconds_t>(GetParam() % 4) * 5000);  // so that signals find cases running
  }
};

using Passes = Case;
using Fails = Case;
using Skips = Case;
using Crashes = Case;
using Hangs = Case;

TEST_P(Passes, Alone) {}

TEST_P(Passes, WithChild) {
  const pid_t child = fork();
  if (child == 0) _exit(usleep(5000));
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST_P(Fails, Assertion) { FAIL() << "as it should"; }

TEST_P(Skips, Itself) { GTEST_SKIP() << "as it should"; }

TEST_P(Crashes, Abort) { std::abort(); }

TEST_P(Hangs, WithChild) {
  EXPECT_GE(fork(), 0);
  for (;;) pause();
}

INSTANTIATE_TEST_SUITE_P(, Passes, testing::Range(0, 12));
INSTANTIATE_TEST_SUITE_P(, Fails, testing::Range(0, 3));
INSTANTIATE_TEST_SUITE_P(, Skips, testing::Range(0, 3));
INSTANTIATE_TEST_SUITE_P(, Crashes, testing::Range(0, 2));
INSTANTIATE_TEST_SUITE_P(, Hangs, testing::Range(0, 2));

}  // namespace
