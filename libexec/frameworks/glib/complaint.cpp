#include "frameworks/glib/complaint.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "isolation/text.hpp"

namespace cordon::glib {
namespace {

using Kind = Complaint::Kind;

bool was_raised_by_glib(const std::vector<Frame>& frames) {
  const auto raiser = std::ranges::find_if(frames, [](const Frame& frame) { return !holds(frame.module, "/libc"); });
  return (raiser != frames.end() && holds(raiser->module, "/libglib-2.0.")) ||
         std::ranges::any_of(frames, [](const Frame& frame) {
           return frame.function.starts_with("g_assertion_message") || frame.function == "_g_log_abort";
         });
}

}  // namespace

bool Complaint::explains(const ProcessEnded& end) const {
  if (kind == Kind::error || end.ending != Ending::crashed || end.sanitizer != SanitizerStop::none) return false;
  if (end.fault.signal == SIGTRAP) return kind == Kind::warning;
  return end.was_aborted() && ((kind == Kind::assertion && is_announced_as_fatal) ||
                               (!end.stacks.empty() && was_raised_by_glib(end.stacks.front().frames)));
}

std::optional<Complaint> logged_complaint(std::string_view text, bool is_fatal) {
  static const RE2 assertion(R"((?s)(?:[^\s:]+:)?ERROR:(\S.*?:\d+):(?:.*?:)?? (.*))", RE2::Latin1);
  static const RE2 error(R"(^\S*FATAL-(?:RECURSIVE-)?ERROR: )", RE2::Latin1);
  const re2::StringPiece piece(text.data(), text.size());
  if (std::string place, what; RE2::FullMatch(piece, assertion, &place, &what))
    return Complaint{Kind::assertion, fmt::format("{}: {}", place, what), is_fatal};
  if (!is_fatal) return std::nullopt;
  return Complaint{RE2::PartialMatch(piece, error) ? Kind::error : Kind::warning, std::string(text), true};
}

std::optional<Complaint> printed_complaint(std::string_view line) {
  if (holds(line, "ERROR **: ")) return Complaint{Kind::error, std::string(trimmed(line))};
  if (!holds(line, "WARNING **: ") && !holds(line, "CRITICAL **: ")) return std::nullopt;
  return Complaint{Kind::warning, std::string(trimmed(line))};
}

}  // namespace cordon::glib
