// The run in the Chrome trace format, with a track for each slot.
#include <fmt/format.h>

#include <optional>

#include "base/text.hpp"
#include "report/format.hpp"
#include "report/timeline.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// Viewers take thread 0 for the kernel's idle task.
std::uint64_t track_of(std::uint32_t slot) { return std::uint64_t{slot} + 1; }

// Printable text leaves only two characters to escape.
std::string json_string(std::string_view bytes) {
  std::string text = "\"";
  for (const char byte : printable(bytes)) text.append(byte == '"' || byte == '\\' ? "\\" : "") += byte;
  return text + '"';
}

std::string label(std::string_view what, std::uint64_t track, std::string_view name) {
  return fmt::format(R"({{"ph":"M","name":"{}","pid":1,"tid":{},"args":{{"name":{}}}}})", what, track,
                     json_string(name));
}

std::string slice(const Span& span) {
  const Attempt& attempt = span.attempt();
  const std::string_view status = name_of(attempt.verdict.status);
  std::string details = fmt::format(R"("suite":{},"status":"{}","launch":"{}")", json_string(span.suite->name), status,
                                    name_of(attempt.launch.route));
  if (attempt.verdict.cause != Cause::none) details += fmt::format(R"(,"cause":"{}")", name_of(attempt.verdict.cause));
  if (!attempt.bucket.empty()) details += R"(,"bucket":)" + json_string(attempt.bucket);
  if (span.result->attempts.size() > 1) details += fmt::format(R"(,"attempt":{})", span.attempt_index + 1);
  // Both ends are rounded the same way, so that neighbours still do not overlap.
  const std::int64_t start = span.start / 1us;
  const std::int64_t end = (span.start + attempt.duration) / 1us;
  return fmt::format(R"({{"ph":"X","name":{},"cat":"{}","pid":1,"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                     json_string(span.result->name), status, track_of(attempt.slot), start, end - start, details);
}

void write_trace(const RunResult& run, const CaseCommands& /*commands*/, Output& output) {
  const std::string title = run.variant.empty() ? "cordon" : "cordon " + run.variant;
  output.write("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n" + label("process_name", 0, title));
  const Timeline timeline = timeline_of(run);
  std::optional<std::uint32_t> slot;
  for (const Span& span : timeline.spans) {
    if (slot != span.attempt().slot) {
      slot = span.attempt().slot;
      output.write(",\n" + label("thread_name", track_of(*slot), fmt::format("slot {}", *slot)));
    }
    output.write(",\n" + slice(span));
  }
  output.write("]}\n");
}

}  // namespace

const ReportFormat trace_format{
    .option = "--trace",
    .help = "Write the slots' timeline in the Chrome trace format",
    .begins_with = R"(\{\s*"displayTimeUnit")",
    .write_run = write_trace,
    .escapes = json_escapes,
};

}  // namespace cordon
