// What the subjects with a `main` of their own share: the bodies of their cases, and the habits that need no framework.
#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <locale>
#include <string>

#include "faults.hpp"
#include "habit.hpp"

// For a test to learn what happened in a bare run, whatever became of the framework's report.
inline void mark(const std::string& name, const char* event) {
  const char* const path = std::getenv("MARKS");
  if (std::FILE* const file = path != nullptr ? std::fopen(path, "a") : nullptr) {
    std::fprintf(file, "%s %s\n", name.c_str(), event);
    std::fclose(file);
  }
}

// With the habit "runs-twice", the fifth case fails in the second run.
inline bool is_second_run = false;

// Each program has the cases first, second, third, fourth, fifth and slow. The second fails, the third crashes and
// the fourth exits. The habits "only-second", "only-third", "only-fourth" and "mended" spare the others.
inline bool passes(const std::string& name) {
  const bool spares_some = has_habit("only-second") || has_habit("only-third") || has_habit("only-fourth");
  const bool is_harmless = has_habit("mended") || (spares_some && !has_habit("only-" + name));
  mark(name, "began");
  if (name == "third" && !is_harmless) store_at_zero();
  if (name == "fourth" && !is_harmless) quit_early();
  const bool passed = (name != "second" || is_harmless) && (name != "fifth" || !is_second_run);
  mark(name, passed ? "passed" : "failed");
  return passed;
}

class Grouping : public std::numpunct<char> {
 public:
  explicit Grouping(char separator) : separator_(separator) {}

 private:
  std::string do_grouping() const override { return "\3"; }
  char do_thousands_sep() const override { return separator_; }
  char do_decimal_point() const override { return separator_ == ',' ? '.' : ','; }

  char separator_;
};

inline void group_digits(char separator) {
  std::locale::global(std::locale(std::locale::classic(), new Grouping(separator)));
}

inline int status_of_child = 0;

// False when `main` is to return at once.
inline bool before_parsing(int& count, char** words) {
  if (has_habit("re-execs") && std::getenv("SECOND_LIFE") == nullptr) {
    setenv("SECOND_LIFE", "1", 1);
    execv(words[0], words);
  }
  if (const pid_t child = has_habit("forks") ? fork() : 0; child != 0) {
    waitpid(child, &status_of_child, 0);
    return false;
  }
  if (has_habit("groups-by-comma")) group_digits(',');
  if (has_habit("groups-by-point")) group_digits('.');
  if (has_habit("ignores-argv")) words[count = 1] = nullptr;
  return !has_habit("runs-nothing");
}

inline void after_parsing() {
  if (has_habit("opens-file")) std::fopen("/dev/null", "r");
  if (has_habit("groups-late")) group_digits(' ');
}

inline int exit_status(int result) { return has_habit("drops-result") ? 0 : result; }
