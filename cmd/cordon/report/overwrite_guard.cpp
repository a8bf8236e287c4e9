#include "report/overwrite_guard.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace cordon {
namespace {

std::string start_of_file(const std::filesystem::path& file) {
  constexpr std::size_t enough = 4096;
  std::string start(enough, '\0');
  std::ifstream stream(file, std::ios::binary);
  start.resize(static_cast<std::size_t>(stream.read(start.data(), enough).gcount()));
  return start;
}

// A report may have been reformatted, or saved by an editor.
bool opens_with(const std::string& start, const std::string& pattern) {
  return RE2::PartialMatch(start, RE2(R"((?s)^(\xef\xbb\xbf)?\s*()" + pattern + ")", RE2::Latin1));
}

// A tool may have sorted its keys.
bool is_json_report(const std::string& start) {
  return opens_with(
      start,
      R"re(\{\s*("format":\s*\d+\s*(,\s*"(counts|merged|suites)"|\})|"buckets":\s*\[\s*\{\s*"diagnosis"|"counts":.*"exit_status"))re");
}

// Any runner's JUnit report counts, since cordon takes over its job.
bool is_other_report(const std::string& start) {
  return opens_with(start, R"((<[?!][^>]*>\s*)*<testsuite|<!doctype html>.*<title>cordon report<)"
                           R"(|\{\s*"displayTimeUnit"|\{"event":")");
}

}  // namespace

std::string_view why_not_replaceable(const std::filesystem::path& file, std::string_view option) {
  if (std::error_code absent; !is_regular_file(file, absent)) return {};
  const std::string start = start_of_file(file);
  if (is_json_report(start)) return option == "--json" ? "" : "it is a JSON report, which only --json replaces";
  if (is_other_report(start)) return {};
  const bool is_named_as_report = RE2::FullMatch(file.extension().string(), R"(\.(jsonl?|xml|html))");
  // Such a file is a placeholder, unless it holds a document.
  if (is_named_as_report && !opens_with(start, R"([{\[]\s*[^\s}\]]|<|#!|\x7fELF)")) return {};
  if (access(file.c_str(), X_OK) == 0) return "it is a program";
  return opens_with(start, "$") ? "" : "it is not a report";
}

}  // namespace cordon
