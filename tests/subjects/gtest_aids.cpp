// Cases that notice one of cordon's aids, and cases that only seem to. Each notes in ./runs that it has run.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <string>

#include "faults.hpp"

namespace {

std::recursive_mutex application_lock;
bool has_database = false;

// How often the running case has begun, this time included.
int count_run() {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ofstream("runs", std::ios::app) << name << '\n';
  std::ifstream file("runs");
  int count = 0;
  for (std::string line; std::getline(file, line);) count += line == name ? 1 : 0;
  return count;
}

bool is_traced() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") continue;
  return status >> word && word != "0";
}

void take_lock() {
  count_run();
  const std::lock_guard held(application_lock);
}

void trap_if_traced() {
  count_run();
  if (is_traced()) raise(SIGTRAP);
}

TEST(Plain, Passes) { count_run(); }
TEST(Plain, PassesToo) { count_run(); }

TEST(Lock, First) { take_lock(); }
TEST(Lock, Second) { take_lock(); }

TEST(Tracer, Traps) { trap_if_traced(); }
TEST(Tracer, TrapsToo) { trap_if_traced(); }

TEST(Preload, IsAbsent) {
  count_run();
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "cordon_fork_here"), nullptr);
}

TEST(Database, IsThere) {
  count_run();
  EXPECT_TRUE(has_database);
}

TEST(Flaky, FailsOnce) { EXPECT_GT(count_run(), 1); }
TEST(Flaky, Alternates) { EXPECT_EQ(count_run() % 2, 0); }

TEST(Broken, Crashes) {
  count_run();
  store_at_zero();
}

// Without the preload and the tracer, the child's report would speak for it.
TEST(Broken, LetsAChildFinish) {
  count_run();
  let_a_child_finish();
}

}  // namespace

int main(int count, char** words) {
  for (int index = 1; index < count; ++index)
    has_database |= std::string(words[index]).find("Database") != std::string::npos;
  testing::InitGoogleTest(&count, words);
  const std::lock_guard held(application_lock);
  return RUN_ALL_TESTS();
}
