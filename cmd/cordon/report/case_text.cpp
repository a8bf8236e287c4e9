#include "report/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>

#include "base/text.hpp"
#include "report/places.hpp"
#include "report/stack_text.hpp"

namespace cordon {
namespace {

constexpr std::size_t message_lines = 60;
constexpr std::size_t output_lines = 20;
constexpr std::size_t sanitizer_output_lines = 100;
constexpr std::size_t widest_line = 400;
constexpr std::size_t longest_headline = 100;
constexpr std::size_t leaks_shown = 10;
constexpr std::size_t widest_bucket = 200;

constexpr std::string_view yellow = "33";
constexpr std::string_view magenta = "1;35";

std::string_view colour_of(const CaseResult& result) {
  if (result.status() == Status::failed) return red;
  if (result.status() == Status::unresolved) return magenta;
  return result.status() == Status::passed && !result.flaky ? green : yellow;
}

bool is_fault(Status status) { return status == Status::failed || status == Status::unresolved; }

bool is_counted(const Attempt& attempt) { return attempt.check == Check::none; }

bool went_wrong(const Attempt& attempt) { return is_counted(attempt) && is_fault(attempt.verdict.status); }

struct Explanation {
  std::string headline;
  std::string_view details;  // the rest of the message
};

// A short first line of the message goes on the verdict's line, unless it begins the text of a failed check.
Explanation explain(const Verdict& verdict) {
  const std::string_view message = verdict.message;
  const std::string_view first = first_line(message);
  std::string headline = what_happened(verdict);
  const bool opens_failure = is_fault(verdict.status) && (verdict.cause == Cause::assertion || first.starts_with('/'));
  if (first.empty() || first.size() > longest_headline || opens_failure) return {std::move(headline), message};
  headline += (headline.empty() ? "" : ": ") + printable(first);
  const std::size_t line_end = message.find('\n');
  return {std::move(headline), line_end == std::string_view::npos ? "" : message.substr(line_end + 1)};
}

std::string shown_line(std::string_view line, const TextStyle& style) {
  const std::string text = printable_block(line);
  return style.verbose ? text : fitted(text, widest_line);
}

// Shortens the path in "/path/file.cpp:12: ...".
std::string with_short_path(std::string_view line, const TextStyle& style) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || line.find_first_of("0123456789", colon) != colon + 1) return std::string(line);
  return short_path(line.substr(0, colon), style.folder).append(line.substr(colon));
}

std::string message_text(std::string_view message, const TextStyle& style) {
  const std::vector<std::string_view> lines = lines_of(message);
  const std::size_t shown = style.verbose ? lines.size() : std::min(lines.size(), message_lines);
  std::string text;
  for (const std::string_view line : std::span(lines).first(shown)) {
    text += fmt::format("    {}\n", shown_line(with_short_path(line, style), style));
  }
  if (shown < lines.size()) {
    text += fmt::format("    ({}; --verbose shows all)\n", counted(lines.size() - shown, "more line"));
  }
  return text;
}

std::string tail_text(std::string_view stream, std::string_view output, std::size_t most, const TextStyle& style) {
  if (output.empty()) return {};
  const std::vector<std::string_view> lines = lines_of(output);
  const std::size_t shown = style.verbose ? lines.size() : std::min(lines.size(), most);
  std::string text = fmt::format("    {}", stream);
  if (shown < lines.size()) text += fmt::format(", last {} of {} lines", shown, grouped(lines.size()));
  text += ":\n";
  for (const std::string_view line : std::span(lines).last(shown)) {
    text += fmt::format("      | {}\n", shown_line(line, style));
  }
  return text;
}

// The lines of a message after its first may have been read from the output, as a TAP point's YAML block is.
std::string unshown_output(const Attempt& attempt) {
  std::string out = attempt.out.read();
  const std::string& message = attempt.verdict.message;
  const std::size_t first_end = message.find('\n');
  if (first_end == std::string::npos) return out;
  const std::string details = message.substr(first_end) + '\n';
  if (const std::size_t place = out.rfind(details); place != std::string::npos)
    out.erase(place + 1, details.size() - 1);
  return out;
}

// A message may be a line of the output. Unity's "FILE:LINE:NAME:FAIL: REMARK" may have become "FILE:LINE: REMARK".
std::string without_failure_line(std::string_view out, const Verdict& verdict) {
  if (verdict.cause != Cause::assertion || verdict.message.empty()) return std::string(out);
  const std::string place = verdict.message.substr(0, verdict.message.find(": "));
  const std::string start = place + ':';
  const std::string end = ":FAIL" + verdict.message.substr(place.size());
  std::string text;
  for (const std::string_view line : lines_of(out)) {
    if (line != verdict.message && !(line.starts_with(start) && line.ends_with(end))) text.append(line).append("\n");
  }
  return text;
}

// GoogleTest's progress lines, and failures that the message has shown, would bury what the test printed.
std::string own_output(const Attempt& attempt) {
  static constexpr std::array<std::string_view, 9> marks{
      "[==========] ", "[----------] ",        "[ RUN      ] ",
      "[       OK ] ", "[  PASSED  ] ",        "[  FAILED  ] ",
      "[  SKIPPED ] ", "Running main() from ", "Note: Google Test filter = "};
  std::string out = unshown_output(attempt);
  if (out.find(marks[2]) == std::string::npos) return without_failure_line(out, attempt.verdict);
  std::string text;
  bool in_failure = false;
  for (const std::string_view line : lines_of(out)) {
    const bool is_mark = std::ranges::any_of(marks, [&](std::string_view mark) { return line.starts_with(mark); });
    const bool is_count =
        line.ends_with(" FAILED TEST") || line.ends_with(" FAILED TESTS") || line.ends_with(" FAILED TEST SUITE");
    in_failure = line.ends_with(": Failure") || (in_failure && attempt.verdict.message.find(line) != std::string::npos);
    if (!line.empty() && !is_mark && !is_count && !in_failure) text.append(line).append("\n");
  }
  return text;
}

std::string evidence_text(const CaseResult& result, const Attempt& attempt, const TextStyle& style,
                          BucketsShown& shown) {
  std::string text;
  const Bucket* const bucket = find_bucket(shown.buckets, attempt.bucket);
  const std::string core =
      attempt.core.empty() ? "" : fmt::format("    core: {}\n", printable(short_path(attempt.core, style.folder)));
  if (bucket != nullptr) {
    text = fmt::format("    bucket {}: {}", printable(bucket->id), bucket_text(*bucket));
    const auto [first, is_first] = shown.first_case.try_emplace(bucket->id, result.name);
    if (!is_first && !style.verbose) return text + fmt::format("; see {} above\n", printable(first->second)) + core;
    text += '\n';
  }
  text += console_stacks(attempt.stacks, style.folder, style.verbose, bucket != nullptr ? bucket->place : "") + core;
  const bool placed =
      !attempt.stacks.empty() || attempt.verdict.message.find(file_name(result.file)) != std::string::npos;
  if (!placed && result.line != 0) {
    text += fmt::format("    declared at {}\n", place_text({result.file, result.line}, style.folder));
  }
  if (!attempt.why_no_stack.empty()) text += fmt::format("    no stack: {}\n", printable(attempt.why_no_stack));
  const std::size_t error_lines =
      attempt.verdict.cause == Cause::sanitizer && attempt.stacks.empty() ? sanitizer_output_lines : output_lines;
  return text +
         tail_text("stdout", style.verbose ? unshown_output(attempt) : own_output(attempt), output_lines, style) +
         tail_text("stderr", attempt.err.read(), error_lines, style);
}

// A flaky pass is explained by its first bad attempt.
std::string attempts_text(const CaseResult& result, const TextStyle& style, BucketsShown& shown) {
  const auto& attempts = result.attempts;
  const auto first_bad = std::ranges::find_if(attempts, went_wrong);
  const auto total = std::ranges::count_if(attempts, is_counted);
  if (total == 1 || first_bad == attempts.end()) return {};
  if (!result.flaky) {
    return fmt::format("    {} of {} attempts went wrong\n", std::ranges::count_if(attempts, went_wrong), total);
  }
  const Explanation explanation = explain(first_bad->verdict);
  return fmt::format("    attempt {} {}: {}\n{}{}", first_bad - attempts.begin() + 1,
                     name_of(first_bad->verdict.status), explanation.headline, message_text(explanation.details, style),
                     evidence_text(result, *first_bad, style, shown));
}

std::string leaks_text(const CaseResult& result, const TextStyle& style) {
  std::string text;
  std::size_t count = 0;
  for (const Attempt& attempt : result.attempts) {
    if (!is_counted(attempt)) continue;
    for (const LeakedProcess& process : attempt.leaked) {
      if (++count > leaks_shown && !style.verbose) continue;
      text += fmt::format("    leaked process {}, killed: {}\n", process.pid,
                          shown_line(printable(process.command), style));
    }
  }
  if (count > leaks_shown && !style.verbose)
    text += fmt::format("    ({} more leaked)\n", grouped(count - leaks_shown));
  return text;
}

std::string advice_text(const CaseResult& result, const TextStyle& style) {
  const KeptLaunch& launch = result.attempt().launch;
  std::string text;
  if (style.verbose && launch.route != Route::none) {
    text = fmt::format("    launch: {}", name_of(launch.route));
    text += launch.reason.empty() ? "\n" : fmt::format(" ({})\n", printable(launch.reason));
  }
  if (const std::string& folder = result.attempt().artifacts; !folder.empty()) {
    text += fmt::format("    its whole output and its files: {}\n", printable(short_path(folder, style.folder)));
  }
  if (result.quarantine) text += fmt::format("    in quarantine: {}\n", printable(*result.quarantine));
  for (const std::string& note : result.notes) text += fmt::format("    note: {}\n", printable(note));
  const auto checks = std::ranges::count_if(result.attempts, std::not_fn(is_counted));
  if (style.verbose && checks > 0)
    text += fmt::format("    {} for a second opinion\n", counted(static_cast<std::size_t>(checks), "more run"));
  return text;
}

}  // namespace

std::string painted(std::string_view text, std::string_view colour, const TextStyle& style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
}

std::string case_heading(std::string_view suite, const CaseResult& result, const TextStyle& style) {
  std::string label = fmt::format("{:10}", result.flaky ? "flaky" : name_of(result.status()));
  for (char& letter : label) letter = static_cast<char>(std::toupper(letter));
  return fmt::format("{}  {}  {}", painted(label, colour_of(result), style), printable(suite), printable(result.name));
}

std::string what_happened(const Verdict& verdict) {
  const bool crashed = verdict.cause == Cause::crash && verdict.status == Status::unresolved;
  if (verdict.cause == Cause::requirement) return {};
  std::string text(crashed ? "crashed" : name_of(verdict.cause));
  if (!text.empty() && verdict.stage != Stage::unknown) text += fmt::format(" in {}", name_of(verdict.stage));
  return text;
}

bool deserves_attention(const CaseResult& result) {
  return is_bad(result.status()) || result.flaky || !result.notes.empty() ||
         std::ranges::any_of(result.attempts, [](const Attempt& attempt) { return !attempt.leaked.empty(); });
}

std::string bucket_text(const Bucket& bucket) {
  const std::string text = bucket.place.empty() ? bucket.diagnosis : bucket.diagnosis + " in " + bucket.place;
  return fitted(printable(text), widest_bucket);
}

std::string case_text(std::string_view suite, const CaseResult& result, const TextStyle& style, BucketsShown& shown) {
  const Attempt& attempt = result.attempt();
  Explanation explanation = explain(attempt.verdict);
  if (result.flaky) explanation.headline = fmt::format("passed on attempt {}", result.deciding + 1);
  std::string text = case_heading(suite, result, style);
  if (!explanation.headline.empty()) text += "   " + explanation.headline;
  if (attempt.launch.route != Route::none) text += "   " + readable(attempt.duration);
  text += '\n';
  if (is_bad(result.status()) || style.verbose) text += message_text(explanation.details, style);
  const bool opens_bucket = !attempt.bucket.empty() && !shown.first_case.contains(attempt.bucket);
  if (went_wrong(attempt)) text += evidence_text(result, attempt, style, shown);
  text += attempts_text(result, style, shown) + leaks_text(result, style) + advice_text(result, style);
  if (opens_bucket && !style.commands.debug.empty()) {
    text += fmt::format("    debug it:  {}\n", style.commands.debug_bucket(attempt.bucket));
  }
  if (went_wrong(attempt) || result.flaky) text += '\n';
  return text;
}

}  // namespace cordon
