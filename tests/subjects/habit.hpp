// One subject stands for many programs: the variable HABITS holds the words that say how it behaves.
#pragma once

#include <cstdlib>
#include <string>

inline bool has_habit(const std::string& word) {
  const char* const habits = std::getenv("HABITS");
  return habits != nullptr && (' ' + std::string(habits) + ' ').find(' ' + word + ' ') != std::string::npos;
}
