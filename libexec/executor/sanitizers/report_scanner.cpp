#include "executor/sanitizers/report_scanner.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

namespace cordon {
namespace {

constexpr std::size_t most_reports_of_a_case = 16;
constexpr std::size_t most_stacks = 16;
constexpr std::size_t most_calls = 512;
constexpr std::size_t longest_text = 4096;
constexpr std::size_t most_lines_without_frame = 40;
// More than a sanitizer prints after its summary.
constexpr std::size_t flood_size = 8192;
constexpr std::string_view undefined_mark = ": runtime error: ";
constexpr std::string_view undefined_name = "UndefinedBehaviorSanitizer: ";

bool may_start_report(std::string_view text) {
  const auto holds = [&](std::string_view part) {
    return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
  };
  return holds("Sanitizer: ") || holds("runtime error: ") || holds("ubsan: ");
}

std::string plain(std::string_view raw) {
  static const RE2 colour(R"(\x1b\[[0-9;]*m)", RE2::Latin1);
  std::string line(raw);
  RE2::GlobalReplace(&line, colour, "");
  line.erase(line.find_last_not_of(" \r\n") + 1);
  return line.erase(0, line.find_first_not_of(' '));
}

std::optional<SanitizerReport> report_starting(const std::string& line) {
  static const RE2 with_process(R"(==(\d+)== ?(?:ERROR|WARNING): (\w+Sanitizer: .*))", RE2::Latin1);
  static const RE2 race(R"(WARNING: (ThreadSanitizer: .*) \(pid=(\d+)\)$)", RE2::Latin1);
  static const RE2 unstable(R"(WARNING: (NumericalStabilitySanitizer: .*))", RE2::Latin1);
  static const RE2 minimal(R"(ubsan: ([a-z]+(?:-[a-z]+)+)(?: by 0x[0-9a-f]+)?$)", RE2::Latin1);
  static const RE2 registers(R"( (?:at |\()pc 0x.*)", RE2::Latin1);
  // GoogleTest quotes what a death test printed in this way.
  if (line.starts_with("[  DEATH   ]")) return std::nullopt;
  SanitizerReport report;
  if (RE2::PartialMatch(line, with_process, &report.process, &report.text) ||
      RE2::PartialMatch(line, race, &report.text, &report.process) || RE2::PartialMatch(line, unstable, &report.text)) {
    RE2::Replace(&report.text, registers, "");
  } else if (RE2::PartialMatch(line, minimal, &report.text)) {
    report.text.insert(0, undefined_name);
    report.is_minimal = true;
  } else if (const std::size_t mark = line.find(undefined_mark); mark != std::string::npos) {
    report.text =
        fmt::format("{}{}\nat {}", undefined_name, line.substr(mark + undefined_mark.size()), line.substr(0, mark));
  } else {
    return std::nullopt;
  }
  report.text.resize(std::min(report.text.size(), longest_text));
  return report;
}

// "freed by thread T0 here:" and "==7==The signal is caused by a READ memory access." lose their ends.
std::string tidied(std::string_view line) {
  static const RE2 ends(R"(^==\S*==|(?: here| from| at| by)?:$|\.$)", RE2::Latin1);
  std::string text(line.substr(0, longest_text));
  RE2::GlobalReplace(&text, ends, "");
  return text;
}

}  // namespace

void ReportScanner::feed(std::string_view bytes, std::uint32_t case_index) {
  const auto read = [this](std::string_view line) { read_line(line); };
  case_index_ = case_index;
  if (bytes.size() >= flood_size && !may_start_report(bytes)) {
    // Only its first and last lines can be part of a report's first.
    const std::size_t first_end = bytes.find('\n') + 1;
    lines_.feed(bytes.substr(0, first_end), read);
    bytes.remove_prefix(first_end);
    if (!is_open_) bytes.remove_prefix(bytes.rfind('\n') + 1);
  }
  lines_.feed(bytes, read);
}

std::vector<SanitizerReport> ReportScanner::finish() {
  lines_.flush([this](std::string_view line) { read_line(line); });
  return std::move(reports_);
}

void ReportScanner::read_line(std::string_view raw) {
  if (may_start_report(raw)) {
    if (auto report = report_starting(plain(raw))) return open(std::move(*report));
  }
  if (reports_.empty()) return;
  if (!is_open_) {
    if (raw.size() > 1)
      reports_.back().is_last_word = raw.ends_with("==ABORTING\n") || raw == "Exiting\n" ||
                                     (reports_.back().is_last_word && raw.starts_with("SUMMARY: "));
    return;
  }
  static const RE2 frame_line(R"(#\d+ (.*))", RE2::Latin1);
  const std::string line = plain(raw);
  if (std::string frame; RE2::FullMatch(line, frame_line, &frame)) return add_frame(frame);
  const bool follows_stack = std::exchange(is_in_stack_, false);
  // GCC's UBSan, NSan and TySan print one stack, and no summary.
  const bool has_one_stack = reports_.back().process == 0 || reports_.back().text.starts_with("TypeSanitizer: ");
  is_open_ = !line.starts_with("SUMMARY: ") && ++lines_without_frame_ <= most_lines_without_frame &&
             !(follows_stack && has_one_stack);
  if (is_open_ && !line.empty()) add_remark(line);
}

void ReportScanner::open(SanitizerReport report) {
  // The latest is always kept: it may be the one that ends the process.
  if (reports_.size() >= most_reports_of_a_case &&
      reports_[reports_.size() - most_reports_of_a_case].case_index == case_index_) {
    const auto of_case = reports_.end() - most_reports_of_a_case;
    const auto without_stack =
        std::find_if(of_case, reports_.end() - 1, [](const auto& one) { return one.stacks.empty(); });
    reports_.erase(without_stack);
  }
  if (!reports_.empty()) reports_.back().is_last_word = false;
  report.case_index = case_index_;
  title_ = report.text.substr(0, report.text.find(':'));
  is_open_ = !report.is_minimal;
  reports_.push_back(std::move(report));
  is_in_stack_ = false;
  lines_without_frame_ = 0;
}

void ReportScanner::add_frame(std::string_view frame) {
  static const RE2 place_at_end(R"(.* \[(.*)\+0x([0-9a-f]+)\])", RE2::Latin1);
  lines_without_frame_ = 0;
  CodePlace place;
  if (!RE2::FullMatch({frame.data(), frame.size()}, place_at_end, &place.module, RE2::Hex(&place.offset))) return;
  std::vector<SanitizerStack>& stacks = reports_.back().stacks;
  if (!is_in_stack_) {
    if (stacks.size() == most_stacks) return;
    stacks.push_back({title_});
    is_in_stack_ = true;
  }
  std::vector<CodePlace>& calls = stacks.back().calls;
  const bool is_same_call = !calls.empty() && calls.back() == place && frame != innermost_;
  if (is_same_call || calls.size() == most_calls) return;
  innermost_ = frame;
  calls.push_back(std::move(place));
}

// The line before a stack is its title. What tells of the access and of the memory joins the text.
void ReportScanner::add_remark(std::string_view line) {
  static const RE2 telling(
      R"((?i)^(?:read|write) of size \d+ at \S+ (?:thread|with type)|is located|^Location is|signal is caused by|)"
      R"(^Direct leak|in real-time context)",
      RE2::Latin1);
  SanitizerReport& report = reports_.back();
  if (report.process == 0) return;
  const std::string remark = tidied(line);
  // The symbolizer complains of a frame that is in no file just before the stack that holds it.
  if (!remark.starts_with("Hint: ") && !remark.starts_with("LLVMSymbolizer: ")) title_ = remark;
  if (report.text.size() < longest_text && RE2::PartialMatch(remark, telling)) report.text += "\n" + remark;
}

}  // namespace cordon
