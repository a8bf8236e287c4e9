// Unity tests. The argument says what runs them: RUN_TEST, a generated runner's own code, or the fixture extension.
#include <cstdio>
#include <string>

#include "faults.hpp"
#include "unity/unity.hpp"

namespace {

bool is_teardown_fatal = false;

void passes() { std::puts("cases.cpp:1:passes:FAIL: only printed"); }
void differs() { UnityFail("Expected 1 Was 2", 42); }
void waits() { UnityIgnore("not yet", 43); }
void faults() { store_at_zero(); }
void exits() { quit_early(); }
void untidy() { is_teardown_fatal = true; }
void fails_unheard() {
  close(STDOUT_FILENO);
  differs();
}

struct Test {
  const char* name;
  UnityFunction* function;
};
constexpr Test tests[] = {{"differs", differs},
                          {"waits", waits},
                          {"faults", faults},
                          {"exits", exits},
                          {"untidy", untidy},
                          {"passes", passes},
                          {"fails_unheard", fails_unheard}};

void run_as_generated(const Test& test) {
  Unity.CurrentTestName = test.name;
  Unity.CurrentTestLineNumber = 7;
  ++Unity.NumberOfTests;
  if (setjmp(Unity.AbortFrame) == 0) test.function();
  if (setjmp(Unity.AbortFrame) == 0) tearDown();
  UnityConcludeTest();
}

}  // namespace

void setUp() {}
void tearDown() {
  if (is_teardown_fatal) store_at_zero();
}

int main(int /*count*/, char** arguments) {
  const std::string runner = arguments[1];
  UnityBegin("cases.cpp");
  if (runner == "silent") UnityDefaultTestRun(exits, "exits", 7);
  for (const Test& test : tests) {
    if (runner == "plain") UnityDefaultTestRun(test.function, test.name, 7);
    if (runner == "generated") run_as_generated(test);
  }
  if (runner == "fixture") {
    unity_group_filter = "Kept";
    UnityTestRunner(setUp, faults, tearDown, "TEST(Kept, faults)", "Kept", "faults", "cases.cpp", 7);
    UnityTestRunner(setUp, faults, tearDown, "TEST(Other, faults)", "Other", "faults", "cases.cpp", 7);
    UnityTestRunner(setUp, passes, tearDown, "TEST(Kept, passes)", "Kept", "passes", "cases.cpp", 7);
    UnityIgnoreTest("IGNORE_TEST(Kept, waits)", "Kept", "waits");
  }
  UnityEnd();
}
