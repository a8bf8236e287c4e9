#include "executor/sanitizers/options.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "executor/sanitizers/report_scanner.hpp"
#include "isolation/text.hpp"

namespace cordon::sanitizer_options {
namespace {

// A runtime reads up to three of these, and takes from each the options that all sanitizers share.
constexpr std::array variables{"ASAN_OPTIONS",  "LSAN_OPTIONS", "MSAN_OPTIONS",  "NSAN_OPTIONS",
                               "RTSAN_OPTIONS", "TSAN_OPTIONS", "TYSAN_OPTIONS", "UBSAN_OPTIONS"};

// One for each time that any variable gives the option, in order.
std::vector<std::string> values_of(const Environment& environment, std::string_view option) {
  std::vector<std::string> values;
  for (const char* const variable : variables) {
    const std::string text = environment.get(variable).value_or("");
    if (!holds(text, option)) continue;
    static const RE2 setting(R"re((\w+)=(?:"([^"]*)"|'([^']*)'|([^\s,:]*)))re", RE2::Latin1);
    re2::StringPiece rest(text);
    std::string name;
    std::array<std::string, 3> forms;
    while (RE2::FindAndConsume(&rest, setting, &name, &forms[0], &forms[1], &forms[2])) {
      if (name == option) values.push_back(forms[0] + forms[1] + forms[2]);
    }
  }
  return values;
}

bool means_no(const std::string& value) { return value == "0" || value == "no" || value == "false"; }

}  // namespace

void add_own(Environment& environment) {
  const bool sets_format = values_of(environment, "stack_trace_format").empty();
  for (const std::string_view variable : variables) {
    std::string own = sets_format ? fmt::format("stack_trace_format='{}':", sanitizer_frame_format) : "";
    if (variable == "UBSAN_OPTIONS" || variable == "TYSAN_OPTIONS") own += "print_stacktrace=1:";
    if (!own.empty()) environment.apply(fmt::format("{}={}{}", variable, own, environment.get(variable).value_or("")));
  }
}

void set_log_prefix(Environment& environment, const std::string& path) {
  const char quote = path.find('"') == std::string::npos ? '"' : '\'';
  for (const std::string_view variable : variables) {
    const std::string users = environment.get(variable).value_or("");
    if (!holds(users, "log_path")) continue;
    environment.apply(fmt::format("{0}={1}:log_path={2}{3}{2}", variable, users, quote, path));
  }
}

std::optional<std::string> log_prefix(const Environment& users) {
  std::vector<std::string> paths = values_of(users, "log_path");
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path == "stdout" || path == "stderr"; });
  return paths.empty() ? std::nullopt : std::optional(paths.back());
}

std::vector<std::string> stripped_prefixes(const Environment& users) { return values_of(users, "strip_path_prefix"); }

bool hide_stacks(const Environment& users) {
  return !values_of(users, "stack_trace_format").empty() ||
         std::ranges::any_of(values_of(users, "print_stacktrace"), means_no);
}

std::vector<std::filesystem::path> logs_of(const Environment& users, pid_t process,
                                           const std::filesystem::path& program,
                                           const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> logs;
  const std::vector<std::string> prefixes = values_of(users, "log_path");
  if (prefixes.empty()) return logs;
  std::vector<std::string> suffixes = values_of(users, "log_suffix");
  suffixes.emplace_back();
  for (const std::string& prefix : prefixes) {
    for (const std::string& suffix : suffixes) {
      logs.push_back(directory / fmt::format("{}.{}{}", prefix, process, suffix));
      logs.push_back(directory / fmt::format("{}.{}.{}{}", prefix, program.filename().string(), process, suffix));
    }
  }
  std::sort(logs.begin(), logs.end());
  logs.erase(std::unique(logs.begin(), logs.end()), logs.end());
  return logs;
}

}  // namespace cordon::sanitizer_options
