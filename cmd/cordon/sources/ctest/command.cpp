#include "sources/ctest/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "isolation/text.hpp"
#include "sources/ctest/tree.hpp"

namespace cordon::ctest {
namespace {

// As ctest splits a hook, with no shell: quotes count only at the start of a word, and backslashes only outside them.
Words words_of(std::string_view line) {
  Words words;
  for (std::size_t at = line.find_first_not_of(" \t"); at < line.size(); at = line.find_first_not_of(" \t", at)) {
    std::string& word = words.emplace_back();
    if (line[at] == '"' || line[at] == '\'') {
      const std::size_t end = std::min(line.find(line[at], at + 1), line.size());
      word = line.substr(at + 1, end - at - 1);
      at = end + 1;
      continue;
    }
    for (; at < line.size() && line[at] != ' ' && line[at] != '\t'; ++at) {
      if (line[at] != '\\' || ++at < line.size()) word += line[at];
    }
  }
  return words;
}

}  // namespace

std::optional<std::string> setting_in(const std::filesystem::path& file, std::string_view key) {
  std::optional<std::string> value;
  for (const std::string& line : split(read_file(file).value_or(""), "\n")) {
    if (const std::string_view text = trimmed(line); text.starts_with(key)) value = trimmed(text.substr(key.size()));
  }
  return value;
}

}  // namespace cordon::ctest

namespace cordon {

std::optional<std::string> run_ctest_hooks(const std::filesystem::path& folder,
                                           const std::vector<std::string>& commands,
                                           const std::vector<std::string>& environment) {
  Environment variables = Environment::of_this_process();
  variables.apply(environment);
  for (const std::string& command : commands) {
    const ctest::Words words = ctest::words_of(command);
    if (words.empty()) continue;
    // Standard output may be carrying a report.
    if (const auto problem = run_to_end(words, absolute(folder), variables, STDERR_FILENO, STDERR_FILENO)) {
      return fmt::format("the command `{}` of CTestCustom.cmake failed: {}", command, *problem);
    }
  }
  return std::nullopt;
}

}  // namespace cordon
