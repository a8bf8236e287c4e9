// A stand-in for Unity, which has no package: its public functions, its variable and the lines that it prints.
#pragma once

#include <csetjmp>
#include <cstdint>

extern "C" {

#ifdef SMALL_UNITY
using UnityNumber = std::uint32_t;
#else
using UnityNumber = std::uint64_t;
#endif

struct UnityState {
  const char* TestFile;
  const char* CurrentTestName;
#ifndef SMALL_UNITY
  const char* CurrentDetail1;
  const char* CurrentDetail2;
#endif
  UnityNumber CurrentTestLineNumber;
  UnityNumber NumberOfTests;
  UnityNumber TestFailures;
  UnityNumber TestIgnores;
  UnityNumber CurrentTestFailed;
  UnityNumber CurrentTestIgnored;
  std::jmp_buf AbortFrame;
};
extern UnityState Unity;

using UnityFunction = void();

void setUp();
void tearDown();

void UnityBegin(const char* file);
int UnityEnd();
void UnityFail(const char* message, UnityNumber line);
void UnityIgnore(const char* message, UnityNumber line);
void UnityConcludeTest();
void UnityDefaultTestRun(UnityFunction* test, const char* name, int line);

// The fixture extension.
extern const char* unity_group_filter;
void UnityTestRunner(UnityFunction* setup, UnityFunction* test, UnityFunction* teardown, const char* printed_name,
                     const char* group, const char* name, const char* file, unsigned line);
void UnityIgnoreTest(const char* printed_name, const char* group, const char* name);
}
