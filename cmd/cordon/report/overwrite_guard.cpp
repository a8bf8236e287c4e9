#include "report/overwrite_guard.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "report/format.hpp"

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
bool opens_with(const std::string& start, std::string_view pattern) {
  return RE2::PartialMatch(start, RE2(R"((?s)^(\xef\xbb\xbf)?\s*()" + std::string(pattern) + ")", RE2::Latin1));
}

}  // namespace

std::string_view why_not_overwrite(const std::filesystem::path& file, std::string_view option) {
  if (std::error_code absent; !is_regular_file(file, absent)) return {};
  const std::string start = start_of_file(file);
  if (opens_with(start, json_format.begins_with))
    return option == json_format.option ? "" : "it is a JSON report, which only --json replaces";
  for (const ReportFormat* format : report_formats) {
    if (!format->begins_with.empty() && opens_with(start, format->begins_with)) return {};
  }
  const bool is_named_as_report = RE2::FullMatch(file.extension().string(), R"(\.(jsonl?|xml|html))");
  // A file with such a name is only a placeholder, unless it holds a document or a program.
  if (is_named_as_report && !opens_with(start, R"([{\[]\s*[^\s}\]]|<|#!|\x7fELF)")) return {};
  if (access(file.c_str(), X_OK) == 0) return "it is a program";
  return opens_with(start, "$") ? "" : "it is not a report";
}

}  // namespace cordon
