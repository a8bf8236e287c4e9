// The little that cordon needs to understand of the shell code in a Makefile's variables. The shell expands all of it.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace cordon::automake {

// Words and operators, with their quotes. Comments and escaped line breaks are left out.
std::vector<std::string> tokens_of(const std::string& code);
std::string unquoted(std::string word);
bool is_assignment(const std::string& token);

// Code that is written before a command, as TESTS_ENVIRONMENT is.
struct CommandPrefix {
  std::string statements;   // with the last one's separator
  std::string assignments;  // for the command alone
  std::string words;        // the start of the command

  explicit CommandPrefix(const std::string& code);
};

// Tells whether code does nothing but set variables, so that it may run ahead of its test. In doubt, it says no.
struct EffectCheck {
  std::filesystem::path folder;  // in which the code runs
  std::string srcdir;
  std::set<std::filesystem::path> sourced_files;  // that it has looked at

  bool only_sets_variables(const std::string& code, bool is_substitution = false);
  bool only_expands(const std::string& words);

 private:
  bool is_harmless(const std::vector<std::string>& command, bool is_substitution);
};

}  // namespace cordon::automake
