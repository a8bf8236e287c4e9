// The globs of cordon.toml: those that find programs, and those in a string of arguments.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/entry.hpp"

namespace cordon {

struct MatchedPrograms {
  std::vector<Entry> entries;         // a program that cannot be run is `unusable`
  std::vector<std::string> doubtful;  // named like the programs, but taken for data
};

// `pattern` may be a plain path. Throws UsageError when it gives nothing to run.
MatchedPrograms match_programs(const std::string& pattern, const std::filesystem::path& root);

struct ExpandedWords {
  std::vector<std::string> words;
  std::vector<std::string> unmatched;        // globs, which stay among the words as they are
  std::vector<std::string> unset_variables;  // that have no default
};

// As a shell in `directory` would. Where there is no such folder yet, globs give whole paths below `root`.
// Throws UsageError.
ExpandedWords expand_words(const std::string& text, const std::filesystem::path& directory,
                           const std::filesystem::path& root);

}  // namespace cordon
