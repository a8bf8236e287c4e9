#include "report/case_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/append.hpp"
#include "base/shell.hpp"
#include "model/filter.hpp"

namespace cordon {
namespace {

// A program's suite is named after its path, and needs none of the other paths.
std::vector<std::string> paths_for(const RunWords& run, const std::string& suite) {
  const auto own = std::ranges::find_if(
      run.paths, [&](const std::string& path) { return std::filesystem::path(path).lexically_normal() == suite; });
  return own == run.paths.end() ? run.paths : std::vector{*own};
}

std::string line_with_program_arguments(std::vector<std::string> words, const RunWords& run) {
  if (!run.program_arguments.empty()) words.emplace_back("--");
  append(words, run.program_arguments);
  return shell_line(words);
}

}  // namespace

std::string CaseCommands::rerun(const std::string& suite, std::span<const std::string> names) const {
  std::string filter;
  for (const std::string& name : names) filter += (filter.empty() ? "name:" : " or name:") + Filter::quoted(name);
  const std::vector<std::string> paths = paths_for(run, suite);
  if (paths.size() != 1 || std::filesystem::path(paths.front()).lexically_normal() != suite) {
    filter = fmt::format("suite:{} and {}", Filter::quoted(suite), names.size() > 1 ? "(" + filter + ")" : filter);
  }
  std::vector<std::string> words{"cordon", "run"};
  append(words, paths);
  append(words, run.options);
  words.insert(words.end(), {"-k", filter});
  const std::string line = line_with_program_arguments(std::move(words), run);
  return folder.empty() ? line : fmt::format("cd {} && {}", shell_word(folder), line);
}

std::string CaseCommands::debug_case(const std::string& suite, std::string name) const {
  // It would be taken for an option. As a glob, it still finds the case.
  if (name.starts_with('-')) name.front() = '?';
  std::vector<std::string> words{"--suite=" + suite, std::move(name)};
  if (!debug.empty()) return debug + ' ' + shell_line(words);
  append(words, paths_for(run, suite));
  return "cordon debug " + line_with_program_arguments(std::move(words), run);
}

std::string CaseCommands::debug_bucket(std::string_view id) const {
  return debug.empty() ? "" : debug + ' ' + shell_word(id);
}

}  // namespace cordon
