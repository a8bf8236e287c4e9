// A process's output before any cap, spooled to files, for patterns to read and for --artifacts to keep.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "isolation/descriptor.hpp"
#include "protocol/messages.hpp"

namespace re2 {
class RE2;
}

namespace cordon {

// Searches the output as ctest would. ctest drops a CR at the end of a line, adds a final newline, and removes the
// lines that give it a label or details.
class PatternSearch {
 public:
  PatternSearch(const Supervision& supervision, const std::filesystem::path& scratch);
  ~PatternSearch();

  void append(std::string_view bytes);
  // Whether the lines so far have matched one of Supervision::after_match.
  [[nodiscard]] bool has_matched_for_timeout() const { return matched_for_timeout_; }
  // Which of Supervision::patterns match the whole.
  std::vector<std::uint32_t> finish();

 private:
  void write(std::string_view text);
  void drop_line_if_tagged();
  [[nodiscard]] bool matches(const re2::RE2& pattern, std::size_t from, std::size_t to) const;

  const Supervision& supervision_;
  std::vector<std::unique_ptr<re2::RE2>> timeout_patterns_;
  Descriptor spool_;
  std::size_t size_ = 0;
  std::size_t held_returns_ = 0;
  std::size_t line_start_ = 0;
  std::size_t tag_progress_ = 0;  // how much of a closing tag this line has shown
  bool matched_for_timeout_ = false;
};

// The files `stdout` and `stderr` in a new folder.
class KeptFiles {
 public:
  explicit KeptFiles(const std::filesystem::path& scratch);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // Empty unless a write has failed. The files are then emptied, and nothing more is kept.
  [[nodiscard]] const std::string& why_cut() const { return why_cut_; }
  void append(Stream stream, std::string_view bytes);

 private:
  std::filesystem::path folder_;
  std::array<Descriptor, 2> files_;
  std::string why_cut_;
};

}  // namespace cordon
