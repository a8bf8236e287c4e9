#include "report/stack_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "protocol/frames.hpp"
#include "report/frame_text.hpp"
#include "report/places.hpp"
#include "report/source_lines.hpp"

namespace cordon {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t first_thread_frames = 30;
constexpr std::size_t other_thread_frames = 4;
constexpr std::size_t other_threads = 8;
constexpr std::size_t widest_aligned_function = 48;
constexpr std::size_t widest_function = 240;

// Empty when the source is not there.
std::string source_line_of(const Frame& frame) {
  const Excerpt excerpt = SourceLines().around(frame.file, frame.line);
  return excerpt.lines.empty() ? "" : excerpt.lines[frame.line - excerpt.first_line];
}

std::string place_of(const Frame& frame, std::string_view folder) {
  if (!frame.file.empty()) return place_text({frame.file, frame.line}, folder);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.offset);
  return fmt::format("{}+{:#x}", printable(file_name(frame.module)), frame.offset);
}

struct Layout {
  std::string_view folder;
  bool everything = true;
  std::size_t most_frames = unlimited;
  bool with_source = false;  // of the innermost own frame, and of the one that the bucket blames
  std::string_view blamed;
};

struct ShownFrame {
  std::size_t index;
  std::string function;
};

// The lines that say which frames were folded or cut at `index`, whether that frame is shown or not.
std::string folding_at(std::size_t index, const Frame& frame, std::span<const ShownFrame> shown) {
  std::string text;
  const auto in_cycle = std::ranges::count_if(
      shown, [&](const ShownFrame& earlier) { return earlier.index <= index && earlier.index + frame.cycle > index; });
  if (frame.repeats > 1 && in_cycle > 0) {
    const std::string subject = in_cycle == 1 ? "frame above occurs" : fmt::format("{} frames above occur", in_cycle);
    text = fmt::format("    (the {} {} times in a row)\n", subject, grouped(frame.repeats));
  }
  if (frame.omitted_after > 0) text += fmt::format("    ({} omitted)\n", counted(frame.omitted_after, "frame"));
  return text;
}

// Adds the number of frames that it hid to `hidden_count`.
std::string frames_text(std::span<const Frame> frames, const Layout& layout, std::size_t& hidden_count) {
  const std::vector<bool> foreign = foreign_frames(frames);
  std::vector<ShownFrame> shown;
  std::size_t cut = 0;
  std::size_t width = 0;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (foreign[index] && !layout.everything) {
      ++hidden_count;
    } else if (shown.size() == layout.most_frames) {
      ++cut;
    } else {
      const std::string function = call_text(frames[index]);
      shown.push_back({index, fitted(function, layout.everything ? unlimited : widest_function)});
      if (function.size() <= widest_aligned_function) width = std::max(width, function.size());
    }
  }

  std::string text;
  bool source_due = layout.with_source;
  const std::size_t blamed = blamed_frame(frames, layout.blamed);
  auto next = shown.begin();
  for (std::size_t index = 0; index < frames.size() && (cut == 0 || next != shown.end()); ++index) {
    const Frame& frame = frames[index];
    if (next != shown.end() && next->index == index) {
      text += fmt::format("    {:{}}  {}{}\n", next->function, width, place_of(frame, layout.folder),
                          frame.inlined ? " (inlined)" : "");
      ++next;
      const bool is_quoted =
          !foreign[index] && !frame.file.empty() && (std::exchange(source_due, false) || index == blamed);
      const std::string line = is_quoted ? source_line_of(frame) : "";
      if (!line.empty()) text += fmt::format("        {} | {}\n", frame.line, line);
      text += layout.everything ? all_values_text(frame) : named_values_text(frame, line);
    }
    if (frame.repeats > 1 || frame.omitted_after > 0) text += folding_at(index, frame, shown);
  }
  if (cut > 0) text += fmt::format("    ({})\n", counted(cut, "more frame"));
  return text;
}

struct SameStack {
  const Stack* first;
  std::vector<Frame> frames;  // what the threads have in common
  std::size_t others;
};

std::vector<Frame> without_values(std::vector<Frame> frames) {
  for (Frame& frame : frames) frame.values.clear();
  return frames;
}

// Unless `keeps_values`, threads that differ only in their values share a group, which then shows none.
std::vector<SameStack> group_equal_stacks(std::span<const Stack> stacks, bool keeps_values) {
  std::vector<SameStack> groups;
  for (const Stack& stack : stacks) {
    const std::vector<Frame> places = without_values(stack.frames);
    const auto same = std::ranges::find_if(groups, [&](const SameStack& group) {
      return keeps_values ? group.frames == stack.frames : without_values(group.frames) == places;
    });
    if (same == groups.end()) {
      groups.push_back({&stack, stack.frames, 0});
      continue;
    }
    ++same->others;
    if (same->frames != stack.frames) same->frames = places;
  }
  return groups;
}

}  // namespace

std::string whole_stacks(std::span<const Stack> stacks) {
  std::string text;
  std::size_t hidden = 0;
  for (const Stack& stack : stacks) {
    text += fmt::format("{}:\n{}", printable(stack.title), frames_text(stack.frames, {}, hidden));
  }
  return text;
}

std::string console_stacks(std::span<const Stack> stacks, std::string_view folder, bool verbose,
                           std::string_view blamed) {
  if (stacks.empty()) return {};
  std::string text;
  std::size_t hidden = 0;
  if (verbose || stacks.size() > 1) text = fmt::format("  {}:\n", printable(stacks.front().title));
  text += frames_text(stacks.front().frames, {folder, verbose, verbose ? unlimited : first_thread_frames, true, blamed},
                      hidden);

  std::size_t groups_shown = 0;
  std::size_t threads_cut = 0;
  for (const SameStack& group : group_equal_stacks(stacks.subspan(1), verbose)) {
    if (!verbose && ++groups_shown > other_threads) {
      threads_cut += group.others + 1;
      continue;
    }
    text += "  " + printable(group.first->title);
    if (group.others > 0) text += fmt::format(" and {} more with the same stack", grouped(group.others));
    text += ":\n" + frames_text(group.frames, {folder, verbose, verbose ? unlimited : other_thread_frames}, hidden);
  }
  if (threads_cut > 0) text += fmt::format("  ({}; --verbose shows all)\n", counted(threads_cut, "more thread"));
  if (hidden > 0) {
    text += fmt::format("    ({} hidden; --verbose shows {})\n", counted(hidden, "framework and libc frame"),
                        hidden == 1 ? "it" : "them");
  }
  return text;
}

}  // namespace cordon
