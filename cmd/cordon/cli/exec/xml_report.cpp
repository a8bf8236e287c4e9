#include "cli/exec/xml_report.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "report/destination.hpp"
#include "report/format.hpp"

namespace cordon {
namespace {

void remove_old_report(const std::string& file) {
  if (std::filesystem::is_regular_file(file)) std::filesystem::remove(file);
}

// The program cannot report its own crash, and each second opinion writes the report anew.
bool is_beyond_own_report(const CaseResult& result) {
  return result.status() == Status::unresolved || result.attempt().verdict.has_sanitizer_report ||
         std::ranges::any_of(result.attempts,
                             [&](const Attempt& one) { return one.verdict.status != result.status(); });
}

}  // namespace

std::vector<std::string> xml_files_wanted(std::span<const std::string> arguments) {
  constexpr std::string_view flag = "--gtest_output=xml:";
  std::vector<std::string> files;
  for (const std::string& word : arguments) {
    if (word.starts_with(flag) && word != flag && !word.ends_with('/')) files = {word.substr(flag.size())};
  }
  if (const char* const file = std::getenv("XML_OUTPUT_FILE"); file != nullptr && *file != '\0')
    files.emplace_back(file);
  for (const std::string& file : files) remove_old_report(file);
  return files;
}

void complete_xml_report(const std::string& file, const RunResult& run, std::size_t processes) {
  const bool is_complete = processes == 1 && std::ranges::none_of(run.suites, [](const SuiteResult& suite) {
                             return std::ranges::any_of(suite.cases, is_beyond_own_report);
                           });
  if (is_complete && std::filesystem::exists(file)) return;
  remove_old_report(file);
  Destination("the JUnit report", file).replace([&](Output& output) { junit_format.write_run(run, {}, output); });
}

}  // namespace cordon
