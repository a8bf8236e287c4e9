// Cases that change who they are, as daemons and servers do.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

TEST(Process, StartsASession) { EXPECT_GT(setsid(), 0); }
TEST(Process, StartsAGroup) { EXPECT_EQ(setpgid(0, 0), 0); }

TEST(Process, SignalsItsGroup) {
  std::signal(SIGTERM, SIG_IGN);
  EXPECT_EQ(kill(0, SIGTERM), 0);
}

TEST(Process, ComesLast) {}

TEST(User, MakesATemporaryFile) {
  if (seteuid(65534) != 0) GTEST_SKIP() << "only root can become another user";
  std::string path = testing::TempDir() + "XXXXXX";
  EXPECT_GE(mkstemp(path.data()), 0);
  EXPECT_EQ(seteuid(getuid()), 0);
}
