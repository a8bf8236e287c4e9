// What a report format is, and the table of them. Every verb that writes reports takes its options from here.
#pragma once

#include <array>
#include <string_view>

#include "base/github_commands.hpp"
#include "model/events.hpp"
#include "report/case_commands.hpp"
#include "report/output.hpp"

namespace cordon {

struct ReportFormat {
  std::string_view option;  // such as "--junit"; its value is the file
  std::string_view help;
  // An RE2 pattern for how such a report begins. cordon refuses to overwrite a file that begins like no report.
  std::string_view begins_with;
  // Set one of these two. The first is called when the run has ended, and the second for each event.
  void (*write_run)(const RunResult& run, const CaseCommands& commands, Output& output) = nullptr;
  void (*write_event)(const Event& event, Duration now, Output& output) = nullptr;
  Escapes escapes = text_escapes;  // used when the report goes to the log of GitHub Actions
  bool needs_output = false;       // keep what every case printed until the run ends
  bool needs_history = false;      // fill CaseResult::history for every case, not only for those that went wrong
};

#define FORMAT(name) extern const ReportFormat name##_format;
#include "report/formats.def"
#undef FORMAT
// Takes the place of junit_format under --junit-extended.
extern const ReportFormat extended_junit_format;

inline constexpr std::array report_formats{
#define FORMAT(name) &name##_format,
#include "report/formats.def"
#undef FORMAT
};

}  // namespace cordon
