#include "workflow/gtest_output.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "isolation/descriptor.hpp"
#include "report/gtest_report.hpp"
#include "report/output.hpp"
#include "sources/entry_finder.hpp"
#include "sources/gtest_flags.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

struct GtestTarget {
  std::string format;
  fs::path path;
  // For a folder, in which each entry gets a new file that is named after its program.
  std::size_t entry = 0;
  std::string program;

  bool operator<(const GtestTarget& other) const {
    return std::tie(format, path, entry) < std::tie(other.format, other.path, other.entry);
  }
};

struct GtestContents {
  std::vector<GtestCase> cases;
  bool is_written_by_programs = true;
};

// Such as "xml:reports/". Empty if there is none for cordon to obey.
std::string gtest_output_of(const Entry& entry) {
  if (asks_for_own_gtest_report(entry.program)) return {};
  const std::string_view name = gtest_output_variable;
  const char* const inherited = std::getenv(gtest_output_variable);
  std::string value = inherited != nullptr ? inherited : "";
  for (const std::string& change : entry.program.environment) {
    if (change.substr(0, change.find('=')) == name) value = change.substr(std::min(change.size(), name.size() + 1));
  }
  return value;
}

// A relative path starts at the program's working folder, unless that is a private one.
GtestTarget gtest_target_of(const std::string& output, const Entry& entry, std::size_t index) {
  const std::size_t colon = output.find(':');
  const std::string format = output.substr(0, colon);
  const fs::path path = fs::absolute(fs::path(entry.program.directory.empty() ? "." : entry.program.directory) /
                                     (colon == std::string::npos ? "test_detail." + format : output.substr(colon + 1)));
  if (path.has_filename()) return {format, path.lexically_normal()};
  return {format, path.lexically_normal(), index, fs::path(entry.program.path).filename()};
}

std::string gtest_name_of(const CaseResult& result, const Entry& entry) {
  if (entry.discovered) return entry.discovered->name;
  const bool has_prefix = entry.names_its_case && result.name.starts_with(entry.name + "/");
  return has_prefix ? result.name.substr(entry.name.size() + 1) : result.name;
}

// `numbers` remembers the names that are taken in folders.
Descriptor open_gtest_report(const GtestTarget& target, std::map<fs::path, std::size_t>& numbers) {
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
  fs::create_directories(target.path.parent_path());
  if (target.path.has_filename())
    return Descriptor(checked("opening it", [&] { return open(target.path.c_str(), flags | O_TRUNC, 0666); }));
  for (std::size_t& number = numbers[target.path / target.program];; ++number) {
    const std::string suffix = number == 0 ? "" : fmt::format("_{}", number);
    const fs::path path = target.path / fmt::format("{}{}.{}", target.program, suffix, target.format);
    if (const int file = open(path.c_str(), flags | O_EXCL, 0666); file >= 0) return Descriptor(file);
    if (errno != EEXIST) throw_system_error("creating a file there");
  }
}

std::map<GtestTarget, GtestContents> gtest_reports_of(const RunResult& run, std::span<const Entry> entries) {
  const EntryFinder finder(entries);
  std::map<GtestTarget, GtestContents> reports;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      const auto index = suite.framework == "gtest" ? finder.find(suite.name, result.name) : std::nullopt;
      const std::string output = index && result.is_selected() ? gtest_output_of(entries[*index]) : "";
      if (output.empty()) continue;
      const Entry& entry = entries[*index];
      GtestContents& contents = reports[gtest_target_of(output, entry, *index)];
      contents.cases.push_back({gtest_name_of(result, entry), &result});
      // A program whose cases cordon cannot tell apart gets the variable.
      contents.is_written_by_programs &= result.name == entry.name && result.file.empty() && !entry.discovered &&
                                         result.status() != Status::unresolved;
    }
  }
  std::erase_if(reports, [](const auto& report) { return report.second.is_written_by_programs; });
  return reports;
}

}  // namespace

GtestOutput::GtestOutput(std::span<const Entry> entries) {
  if (std::ranges::any_of(entries, [](const Entry& entry) { return !gtest_output_of(entry).empty(); }))
    entries_.assign(entries.begin(), entries.end());
}

void GtestOutput::write(RunResult& run) const {
  if (entries_.empty()) return;
  std::map<fs::path, std::size_t> numbers;
  for (const auto& [target, contents] : gtest_reports_of(run, entries_)) {
    if (target.format != "xml" && target.format != "json") {
      run.notices.push_back(fmt::format("GTEST_OUTPUT is ignored, since '{}' is neither xml nor json", target.format));
      return;
    }
    try {
      const Descriptor file = open_gtest_report(target, numbers);
      Output output(file.get());
      output.write(target.format == "xml" ? gtest_xml(contents.cases, run) : gtest_json(contents.cases, run));
      output.finish("writing it");
    } catch (const std::system_error& error) {
      run.broken = true;
      run.notices.push_back(
          fmt::format("cannot write GoogleTest's report to {}: {}", target.path.string(), error.code().message()));
      return;
    }
  }
}

}  // namespace cordon
