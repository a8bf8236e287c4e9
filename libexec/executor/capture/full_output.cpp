#include "executor/capture/full_output.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

namespace cordon {
namespace {

// How far back in the output a match of Supervision::after_match may begin.
constexpr std::size_t timeout_match_reach = std::size_t{1} << 20;
// Only a line that holds this is searched for whole tags.
constexpr std::string_view closing_tag = "</CTest";

std::unique_ptr<RE2> compiled(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return std::make_unique<RE2>(pattern, options);
}

Descriptor create(const std::filesystem::path& path) {
  return Descriptor(checked("creating " + path.string(),
                            [&] { return open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666); }));
}

}  // namespace

PatternSearch::PatternSearch(const Supervision& supervision, const std::filesystem::path& scratch)
    : supervision_(supervision), spool_(create(scratch / "output")) {
  unlink((scratch / "output").c_str());
  for (const std::string& pattern : supervision.after_match.patterns) timeout_patterns_.push_back(compiled(pattern));
}

PatternSearch::~PatternSearch() = default;

void PatternSearch::write(std::string_view text) {
  if (text.empty()) return;
  if (!write_all(spool_.get(), text)) throw_system_error("keeping a test's output for its patterns");
  size_ += text.size();
}

void PatternSearch::drop_line_if_tagged() {
  static const RE2 tagged("<CTestDetails>.*</CTestDetails>|<CTestLabel>.*</CTestLabel>", RE2::Latin1);
  if (!matches(tagged, line_start_, size_)) return;
  size_ = line_start_;
  checked("keeping a test's output for its patterns",
          [&] { return lseek(spool_.get(), static_cast<off_t>(size_), SEEK_SET); });
}

void PatternSearch::append(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() + 1);
  const std::size_t before = line_start_;
  for (const char byte : bytes) {
    if (byte == '\r') {
      ++held_returns_;
      continue;
    }
    const bool ends_line = byte == '\n' || byte == '\0';
    if (!ends_line) text.append(held_returns_, '\r');
    held_returns_ = 0;
    text += byte;
    if (tag_progress_ < closing_tag.size()) {
      tag_progress_ = byte == closing_tag[tag_progress_] ? tag_progress_ + 1 : static_cast<std::size_t>(byte == '<');
    }
    if (!ends_line) continue;
    if (std::exchange(tag_progress_, 0) == closing_tag.size()) {
      write(std::exchange(text, {}));
      drop_line_if_tagged();
    }
    line_start_ = size_ + text.size();
  }
  write(text);
  if (matched_for_timeout_ || line_start_ == before) return;
  matched_for_timeout_ = std::ranges::any_of(timeout_patterns_, [&](const auto& pattern) {
    return matches(*pattern, before - std::min(before, timeout_match_reach), line_start_);
  });
}

bool PatternSearch::matches(const RE2& pattern, std::size_t from, std::size_t to) const {
  if (to == 0) return RE2::PartialMatch("", pattern);
  void* const memory = mmap(nullptr, to, PROT_READ, MAP_PRIVATE, spool_.get(), 0);
  if (memory == MAP_FAILED) throw_system_error("reading a test's output for its patterns");
  const bool found = pattern.Match({static_cast<const char*>(memory), to}, from, to, RE2::UNANCHORED, nullptr, 0);
  munmap(memory, to);
  return found;
}

std::vector<std::uint32_t> PatternSearch::finish() {
  write(std::string(std::exchange(held_returns_, 0), '\r'));
  if (size_ > line_start_) append("\n");
  std::vector<std::uint32_t> matched;
  for (std::uint32_t index = 0; index < supervision_.patterns.size(); ++index) {
    if (matches(*compiled(supervision_.patterns[index]), 0, size_)) matched.push_back(index);
  }
  return matched;
}

KeptFiles::KeptFiles(const std::filesystem::path& scratch) {
  std::string name = scratch / "kept-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_system_error("creating " + name);
  folder_ = name;
  files_ = {create(folder_ / "stdout"), create(folder_ / "stderr")};
}

void KeptFiles::append(Stream stream, std::string_view bytes) {
  if (!why_cut_.empty() || write_all(files_.at(static_cast<std::size_t>(stream)).get(), bytes)) return;
  why_cut_ = std::strerror(errno);
  // The test's own TMPDIR is on the same disk, and keeping its output must not make it fail.
  for (const Descriptor& file : files_) std::ignore = ftruncate(file.get(), 0);
}

}  // namespace cordon
