// Turns the shell code of a test's command into a program that an executor can start.
#pragma once

#include <optional>
#include <set>

#include "model/entry.hpp"
#include "sources/automake/test.hpp"

namespace cordon::automake {

// Code that only sets variables runs now, so that the test itself needs no shell. Other code runs with the test.
class CommandMaker {
 public:
  explicit CommandMaker(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Sets the entry's program and its prelude.
  void fill(const Test& test, Entry& entry);

  std::set<std::filesystem::path> sourced_files;

 private:
  struct Expansion {
    Environment environment;
    Words launcher;  // the words before the test's file
  };

  std::optional<Expansion> expand(const Test& test, const Environment& environment);

  std::filesystem::path folder_;
  std::map<Words, std::optional<Expansion>> expansions_;  // by environment and code
};

}  // namespace cordon::automake
