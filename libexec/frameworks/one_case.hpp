// A framework's program whose cases cannot be told apart. It runs as it was written, and is one case.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frameworks/framework.hpp"
#include "frameworks/own_report.hpp"

namespace cordon {

// Passes by its exit status, unless its own report or its stack says otherwise.
inline constexpr std::string_view one_case_dialect = "one-case";
// Passes only if its own report shows that cases ran.
inline constexpr std::string_view unproven_dialect = "unproven";
// A CTest entry that selects no case. It is skipped, but runs, since ctest might fail it.
inline constexpr std::string_view no_case_dialect = "no-case";

inline bool is_one_case(std::string_view dialect) {
  return dialect == one_case_dialect || dialect == unproven_dialect || dialect == no_case_dialect;
}

// For a CTest entry that cordon must not add flags to.
Listing as_written(std::string why);
inline constexpr std::string_view patterns_read_output = "patterns read its output";

// For arguments that conflict with cordon's own flags. They are refused with `reason`, unless they are a CTest entry's.
Listing for_conflict(const Program& program, std::string_view framework_title, std::string reason);

// For a trial that gave no listing: the program is broken, ignores the framework's flags, or runs no tests at all.
// A CTest entry with arguments that the framework does not know may start an application that only contains tests.
Listing without_listing(const Subject& subject, const Trial& trial, std::string_view framework_title,
                        bool has_foreign_arguments);

// If `events`, the framework's own reader, sees any case, its findings decide.
std::unique_ptr<ReportReader> read_one_case(const Run& run, CaseLog& log, const ReportWording& wording,
                                            std::unique_ptr<ReportReader> events = nullptr);

}  // namespace cordon
