// Check's private types, as they are laid out from 0.10 to 0.15.
#pragma once

#include <array>
#include <cstdio>
#include <ctime>
#include <span>

namespace cordon::hooks::check {

template <typename Element>
struct List {
  unsigned size;
  unsigned capacity;
  int current;
  int last;
  Element** data;

  [[nodiscard]] std::span<Element*> all() const { return {data, size}; }
  void add(Element* element) {
    data[size] = element;
    current = last = static_cast<int>(size++);
  }
};

struct Fixture {
  int is_checked;
  void (*function)();
};

struct Description {
  const char* name;
  void (*function)(int);
  const char* file;
  int line;
};

struct Expectation {
  int signal;
  signed char exit_status;
};

struct Test {
  const Description* description;  // before 0.13, the function
  int loop_start;
  int loop_end;
  Expectation expectation;
};

struct OldTest {
  void (*function)(int);
  int loop_start;
  int loop_end;
  const char* name;
  Expectation expectation;
};

struct TestCase {
  const char* name;
  timespec timeout;
  List<Test>* tests;
  List<Fixture>* unchecked_setups;
  List<Fixture>* unchecked_teardowns;
  List<Fixture>* checked_setups;
  List<Fixture>* checked_teardowns;
  void* tags;  // since 0.11
};

struct Suite {
  const char* name;
  List<TestCase>* test_cases;
};

struct Result {
  enum class Kind : int { invalid, pass, failure, error } kind;
  int context;  // numbered as Stage is
  const char* file;
  int line;
  int iteration;
  int duration;
  const char* test_case;
  const char* test;
  const char* message;
};

enum class LogEvent : int {
  opened,
  closed,
  runner_began,
  suite_began,
  runner_ended,
  suite_ended,
  test_began,
  test_ended
};

struct Runner;
struct Log {
  FILE* file;
  void (*function)(Runner*, FILE*, int, void*, LogEvent);
  int closes_file;
  int verbosity;
};

struct Runner {
  List<Suite>* suites;
  void* statistics;
  List<Result>* results;
  std::array<const char*, 3> log_paths;
  List<Log>* logs;
};

}  // namespace cordon::hooks::check
