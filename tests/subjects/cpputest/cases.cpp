// CppUTest cases of every kind. They run from the last to the first.
#include <cstdio>

#include "faults.hpp"
#include "habit.hpp"

// These redefine `new`, so they come last.
#include <CppUTest/CommandLineTestRunner.h>
#include <CppUTest/TestHarness.h>
#include <CppUTest/TestHarness_c.h>
#include <CppUTest/TestRegistry.h>
#include <CppUTest/TestTestingFixture.h>
#include <CppUTestExt/MockSupport.h>
#include <CppUTestExt/MockSupportPlugin.h>

static int steps = 0;

TEST_GROUP(Later){};
TEST(Later, passes) {}
TEST(Later, crashes) {}

TEST_GROUP(Faults){};
TEST(Faults, exits) { quit_early(); }
TEST(Faults, crashes) { store_at_zero(); }

struct BrokenEnd : Utest {
  void teardown() override { store_at_zero(); }
};
TEST_GROUP_BASE(BrokenEnd, BrokenEnd){};
TEST(BrokenEnd, member) {}

struct BadEnd : Utest {
  void teardown() override { FAIL("still open"); }
};
TEST_GROUP_BASE(BadEnd, BadEnd){};
TEST(BadEnd, member) {}

struct BadStart : Utest {
  void setup() override { FAIL("no database"); }
};
TEST_GROUP_BASE(BadStart, BadStart){};
TEST(BadStart, member) {}

TEST_GROUP(Plain){};
TEST(Plain, fails_once) { CHECK(++steps != 2); }
TEST(Plain, runs_a_failing_test) {
  TestTestingFixture inner;
  inner.setTestFunction([] { FAIL("as it should"); });
  inner.runAllTests();
  LONGS_EQUAL(1, inner.getFailureCount());
}
TEST(Plain, misses_a_call) { mock().expectOneCall("ring"); }
TEST(Plain, leaks) { new int; }
TEST(Plain, leaves) {
  TEST_EXIT;
  FAIL("not reached");
}
IGNORE_TEST(Plain, ignored) { FAIL("not ready"); }
TEST(Plain, fails_in_c) { CHECK_EQUAL_C_INT(3, 4); }
TEST(Plain, fails) {
  std::puts("adding - 1 ms");
  LONGS_EQUAL(1, 2);
}
TEST(Plain, passes) {
  std::puts("first words");
  std::fflush(stdout);
}

int main(int count, char** arguments) {
  MockSupportPlugin mocks;
  TestRegistry::getCurrentRegistry()->installPlugin(&mocks);
  if (!has_habit("own_arguments")) return CommandLineTestRunner::RunAllTests(count, arguments);
  const char* own[] = {"cases", "-ojunit"};
  CommandLineTestRunner::RunAllTests(2, own);
  return 0;
}
