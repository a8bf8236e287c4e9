#include "unity/unity.hpp"

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <utility>

namespace {

void print_result(UnityNumber line, const char* result, const char* message) {
  std::printf("%s:%u:%s:%s%s%s", Unity.TestFile, static_cast<unsigned>(line), Unity.CurrentTestName, result,
              *message != '\0' ? ": " : "", message);
}

void run_guarded(UnityFunction* setup, UnityFunction* test, UnityFunction* teardown, const char* name,
                 UnityNumber line) {
  Unity.CurrentTestName = name;
  Unity.CurrentTestLineNumber = line;
  ++Unity.NumberOfTests;
  if (setjmp(Unity.AbortFrame) == 0) {
    setup();
    test();
  }
  if (setjmp(Unity.AbortFrame) == 0) teardown();
  UnityConcludeTest();
}

bool is_chosen(const char* group) { return std::strstr(group, unity_group_filter) != nullptr; }

}  // namespace

UnityState Unity;
const char* unity_group_filter = "";

void UnityBegin(const char* file) {
  std::memset(&Unity, 0, offsetof(UnityState, AbortFrame));
  Unity.TestFile = file;
}

int UnityEnd() {
  for (const auto& [count, word] : {std::pair(Unity.NumberOfTests, " Tests "),
                                    {Unity.TestFailures, " Failures "},
                                    {Unity.TestIgnores, " Ignored "}}) {
    std::printf("%u%s", static_cast<unsigned>(count), word);
  }
  std::puts(Unity.TestFailures == 0 ? "\nOK" : "\nFAIL");
  return static_cast<int>(Unity.TestFailures);
}

void UnityFail(const char* message, UnityNumber line) {
  print_result(line, "FAIL", message);
  Unity.CurrentTestFailed = 1;
  std::longjmp(Unity.AbortFrame, 1);
}

void UnityIgnore(const char* message, UnityNumber line) {
  print_result(line, "IGNORE", message);
  Unity.CurrentTestIgnored = 1;
  std::longjmp(Unity.AbortFrame, 1);
}

void UnityConcludeTest() {
  if (Unity.CurrentTestIgnored + Unity.CurrentTestFailed == 0) print_result(Unity.CurrentTestLineNumber, "PASS", "");
  Unity.TestIgnores += std::exchange(Unity.CurrentTestIgnored, 0);
  Unity.TestFailures += std::exchange(Unity.CurrentTestFailed, 0);
  std::puts("");
}

void UnityDefaultTestRun(UnityFunction* test, const char* name, int line) {
  run_guarded(setUp, test, tearDown, name, line);
}

void UnityTestRunner(UnityFunction* setup, UnityFunction* test, UnityFunction* teardown, const char* printed_name,
                     const char* group, const char* /*name*/, const char* /*file*/, unsigned line) {
  if (is_chosen(group)) run_guarded(setup, test, teardown, printed_name, line);
}

void UnityIgnoreTest(const char* /*printed_name*/, const char* group, const char* /*name*/) {
  if (!is_chosen(group)) return;
  ++Unity.NumberOfTests;
  ++Unity.TestIgnores;
}
