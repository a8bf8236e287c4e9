#include "crash_detector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cordon/client.hpp>

#include "protocol/signal_names.hpp"
#include "view.hpp"

namespace cordon::terminal {
namespace {

constexpr std::size_t kept_output = std::size_t{64} << 10;

std::string without_colours(std::string_view output) {
  std::string text;
  for (std::size_t place = 0; place < output.size(); ++place) {
    if (output[place] == '\x1b') {
      place = std::min(output.find('m', place), output.size());
    } else if (output[place] != '\r') {
      text += output[place];
    }
  }
  return text;
}

}  // namespace

void CrashDetector::note_output(std::string_view output) {
  latest_output_ += output;
  if (latest_output_.size() > 2 * kept_output) latest_output_.erase(0, latest_output_.size() - kept_output);
}

// A leak is not a crash. The exit status already reports it.
std::string CrashDetector::sanitizer_report(pid_t pid) const {
  const std::string mark = fmt::format("=={}==ERROR: ", pid);
  const std::size_t start = latest_output_.find(mark);
  if (start == std::string::npos) return {};
  const std::string_view report = std::string_view(latest_output_).substr(start + mark.size());
  if (report.starts_with("LeakSanitizer")) return {};
  return without_colours(report.substr(0, report.find('\n', report.find("SUMMARY: "))));
}

std::optional<Error> CrashDetector::report(pid_t pid, Ending ending, std::string_view last_screen) const {
  if (typed_signals_.contains(ending.signal)) return std::nullopt;
  std::string fault = ending.status != 0 ? sanitizer_report(pid) : "";
  if (fault.empty()) fault = client::fault_of_child(pid);
  if (fault.empty() && ending.signal != 0) fault = signal_name(ending.signal);
  if (fault.empty()) return std::nullopt;
  client::report_child_crash(pid, with_screen(fault + "\nThe program on the terminal crashed.", last_screen));
  return Error("the test cannot go on after the crash of its program");
}

}  // namespace cordon::terminal
