// The ways to read what a GoogleTest process did.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon::gtest {

inline constexpr std::string_view events_dialect = "events";
inline constexpr std::string_view xml_dialect = "xml";
// The events, and an XML report too, for a program whose properties the preload cannot read.
inline constexpr std::string_view events_and_xml_dialect = "events and xml";
// Appended to either dialect for a build with Abseil, which has another name for the flag-file flag.
inline constexpr std::string_view with_abseil = " with Abseil";
// Appended to either dialect when the program's `main` overrides the filter or ignores its arguments.
inline constexpr std::string_view by_position = " by position";

// From its stream of events, which the preload redirects into the journal.
std::unique_ptr<ReportReader> read_events(const Run& run, CaseLog& log);

// From the XML report that it writes at the end, with printed text as a hint before that.
std::unique_ptr<ReportReader> read_xml(const Run& run, CaseLog& log);

// Reads only the properties from an XML report.
void read_xml_properties(std::string_view report, std::span<const CaseId> cases, CaseLog& log);

// From its printed text alone, which says what runs and what fails, but passes no case.
std::unique_ptr<ReportReader> read_printed(const Run& run, CaseLog& log);

// Finds a run's cases by name. Cases with the same name are taken in turn, and again if the program repeats them.
class CaseFinder {
 public:
  explicit CaseFinder(std::span<const CaseId> cases);
  std::optional<std::uint32_t> next_named(std::string_view name);

 private:
  struct Namesakes {
    std::vector<std::uint32_t> indexes;
    std::size_t turn = 0;
  };
  std::unordered_map<std::string_view, Namesakes> by_name_;
};

// Reads from GoogleTest's text the kind of a failure and, for an exception, its stage.
Failure failure_from(std::string text, Stage known_stage);

}  // namespace cordon::gtest
