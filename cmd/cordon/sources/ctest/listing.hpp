// Asks ctest for a tree's tests, and for what its JSON leaves out.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sources/ctest/command.hpp"
#include "sources/ctest/resources.hpp"

namespace cordon::ctest {

struct Test {
  std::string name;
  Words command;          // empty while its program does not exist
  Words written_command;  // as add_test got it
  Words launcher;         // what separate_launchers took from the front of `command`
  Words backtrace;        // file, line and command of each call that led to add_test, innermost first
  std::string script;     // the name of the file that added it, where known
  bool available = true;  // in this configuration
  // A value that is no list is a list of one, and a true one is "true". TIMEOUT_AFTER_MATCH is seconds, then patterns.
  std::map<std::string, Words, std::less<>> properties;
  ResourceGroups resource_groups;

  // Empty when it is not set.
  [[nodiscard]] const Words& list(std::string_view property) const;
  [[nodiscard]] std::optional<std::string> value(std::string_view property) const;
};

struct Listing {
  std::vector<Test> tests;
  std::string configuration;
  std::size_t most_groups = 0;  // in a pattern, for this version of ctest
  Words environment;            // the changes that ctest and the tree's scripts make
  Words before_tests;
  Words after_tests;
  std::string resource_spec_file;
};

// `tree` is absolute. Throws UsageError.
Listing list_tests(const std::filesystem::path& tree, const std::string& configuration, const Words& environment);

}  // namespace cordon::ctest
