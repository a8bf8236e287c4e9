// CppUnit cases of every kind, under each of the usual mains.
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/TestRunner.h>
#include <cppunit/extensions/HelperMacros.h>
#include <cppunit/extensions/RepeatedTest.h>
#include <cppunit/extensions/TestSetUp.h>
#include <cppunit/ui/text/TestRunner.h>

#include <cstdio>
#include <stdexcept>

#include "faults.hpp"
#include "habit.hpp"

static void close_ledger() { throw std::runtime_error("the ledger is closed"); }

struct Plain : CppUnit::TestFixture {
  CPPUNIT_TEST_SUITE(Plain);
  CPPUNIT_TEST(passes);
  CPPUNIT_TEST(fails);
  CPPUNIT_TEST(throws);
  CPPUNIT_TEST_EXCEPTION(throws_as_expected, std::runtime_error);
  CPPUNIT_TEST_EXCEPTION(forgets_to_throw, std::runtime_error);
  CPPUNIT_TEST(runs_a_failing_test);
  CPPUNIT_TEST_SUITE_END();

  void passes() { std::puts("first words"); }
  void fails() { CPPUNIT_ASSERT_EQUAL(1, 2); }
  void throws() { close_ledger(); }
  void throws_as_expected() { close_ledger(); }
  void forgets_to_throw() {}
  void runs_a_failing_test() {
    CppUnit::TestResult inner;
    CppUnit::TestCaller<Plain>("inner", &Plain::fails).run(&inner);
  }
};

using Action = void (*)();
static void nothing() {}

struct Case : CppUnit::TestCase {
  Case(const char* name, Action body, Action before = nothing, Action after = nothing)
      : TestCase(name), body(body), before(before), after(after) {}
  void setUp() override { before(); }
  void runTest() override { body(); }
  void tearDown() override { after(); }
  Action body, before, after;
};

struct OwnRun : CppUnit::TestCase {
  OwnRun() : TestCase("own_run") {}
  void run(CppUnit::TestResult* result) override { result->addFailure(this, new CppUnit::Exception); }
};

struct BrokenDatabase : CppUnit::TestSetUp {
  using TestSetUp::TestSetUp;
  void setUp() override { store_at_zero(); }
};

static CppUnit::Test* suite_of(std::initializer_list<CppUnit::Test*> tests) {
  auto* const suite = new CppUnit::TestSuite;
  for (CppUnit::Test* const test : tests) suite->addTest(test);
  return suite;
}

static CppUnit::Test* awkward_cases() {
  static int rounds = 0;
  return suite_of(
      {new Case("bad_start", nothing, close_ledger), new Case("bad_end", nothing, nothing, close_ledger),
       new Case("twin", store_at_zero), new Case("twin", nothing), new Case("exits", quit_early),
       new Case("broken_end", nothing, nothing, store_at_zero), new OwnRun,
       new CppUnit::RepeatedTest(suite_of({new Case("fails_once", [] { CPPUNIT_ASSERT(++rounds != 2); })}), 3),
       new BrokenDatabase(suite_of({new Case("needs_database", nothing)})), new Case("last", nothing)});
}

int main() {
  CppUnit::TestResult result;
  if (has_habit("no_runner")) {
    Plain::suite()->run(&result);
    awkward_cases()->run(&result);
    return 0;
  }
  if (has_habit("two_runners")) {
    for (CppUnit::Test* const tests : {static_cast<CppUnit::Test*>(Plain::suite()), awkward_cases()}) {
      CppUnit::TestRunner runner;
      runner.addTest(tests);
      runner.run(result);
    }
    return 0;
  }
  CppUnit::TextUi::TestRunner runner;
  runner.addTest(has_habit("quitter") ? new Case("exits", quit_early) : static_cast<CppUnit::Test*>(Plain::suite()));
  if (!has_habit("plain")) runner.addTest(awkward_cases());
  const bool has_passed = runner.run();
  if (has_habit("wants_some_case") && runner.result().runTests() == 0) return 2;
  return has_habit("inverted") ? has_passed : !has_passed;
}
