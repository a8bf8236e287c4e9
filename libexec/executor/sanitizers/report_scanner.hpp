// Finds the reports of the sanitizers in a stream of text.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/line_splitter.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

// The usual line of a frame, and then its module and offset, which no text made up elsewhere has.
inline constexpr std::string_view sanitizer_frame_format = "    #%n %p %F %L [%m+%o]";

struct SanitizerStack {
  std::string title;
  std::vector<CodePlace> calls;  // innermost first
};

struct SanitizerReport {
  std::string text;   // starts with the sanitizer's name and the kind of fault
  pid_t process = 0;  // zero where it does not say
  std::uint32_t case_index = 0;
  std::vector<SanitizerStack> stacks;  // of frames in sanitizer_frame_format only
  bool is_last_word = true;            // nothing else followed it
  bool is_minimal = false;             // from UBSan's minimal runtime, which prints one line and takes no options

  [[nodiscard]] bool is_leak() const { return text.starts_with("LeakSanitizer: detected"); }
};

class ReportScanner {
 public:
  // A report that starts in these bytes belongs to that case.
  void feed(std::string_view bytes, std::uint32_t case_index);
  std::vector<SanitizerReport> finish();

 private:
  void read_line(std::string_view raw);
  void open(SanitizerReport report);
  void add_frame(std::string_view frame);
  void add_remark(std::string_view line);

  LineSplitter lines_;
  std::vector<SanitizerReport> reports_;
  std::uint32_t case_index_ = 0;
  bool is_open_ = false;
  bool is_in_stack_ = false;
  std::size_t lines_without_frame_ = 0;
  std::string title_;
  std::string innermost_;  // the first line of the latest call, which has one for each inlined function
};

}  // namespace cordon
