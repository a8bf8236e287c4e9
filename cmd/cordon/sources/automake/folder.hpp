// What `make check` would do in one folder. Make itself expands everything, but builds nothing and runs no test.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "isolation/environment.hpp"

namespace cordon::automake {

using Words = std::vector<std::string>;

// Split at white space, as make does.
Words words_in(std::string_view text);

// What make has expanded for one recipe. The names of the values are in folder.cpp.
struct Recipe {
  std::map<std::string, std::string> values;
  std::string command;  // for a test: all that follows its environment, from the driver on
  Environment environment;

  [[nodiscard]] const std::string& operator[](const std::string& name) const { return values.at(name); }
  [[nodiscard]] Words words(const std::string& name) const;
};

struct Rule {
  Words prerequisites;
  std::string commands;  // unexpanded, one on each line
};

struct Folder {
  std::filesystem::path path;
  std::filesystem::path makefile;
  Recipe whole;                         // the values that hold for the whole folder
  std::map<std::string, Recipe> tests;  // by log, for those that use the rules of the parallel harness
  std::map<std::string, Rule> rules;    // by target

  // An empty one if there is none.
  [[nodiscard]] const Rule& rule_for(const std::string& target) const;
};

// Throws UsageError.
Folder read_folder(const std::filesystem::path& path, Environment environment);

// The variables through which a make passes its options on, to be unset. One such as -n or -t would change the answer.
inline const Words make_options{"MAKEFLAGS", "MFLAGS", "GNUMAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES"};

}  // namespace cordon::automake
