// Drives a framework's reader without a process, and keeps what it says of each case.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon::testing {

struct RecordedCase {
  bool started = false;
  std::optional<Outcome> outcome;
  std::string skip_reason;
  std::vector<Failure> failures;
  std::string out;
  std::string err;
  std::string name;  // of a case that the reader added

  [[nodiscard]] bool passed() const { return outcome == Outcome::passed && failures.empty(); }
};

// Throws on an index that is not a case's.
class RecordingLog final : public CaseLog {
 public:
  explicit RecordingLog(std::size_t count) : cases(count) {}

  std::uint32_t add_case(std::string name) override {
    cases.emplace_back().name = std::move(name);
    return static_cast<std::uint32_t>(cases.size() - 1);
  }
  void start_case(std::uint32_t index) override { cases.at(index).started = true; }
  void fail(std::uint32_t index, Failure failure) override { cases.at(index).failures.push_back(std::move(failure)); }
  void end_case(std::uint32_t index, Outcome outcome, std::string skip_reason) override {
    cases.at(index).outcome = outcome;
    cases.at(index).skip_reason = std::move(skip_reason);
  }
  void output(std::uint32_t index, Stream stream, std::string_view bytes) override {
    (stream == Stream::out ? cases.at(index).out : cases.at(index).err).append(bytes);
  }

  std::vector<RecordedCase> cases;
};

// Calls `take` with all of the text, in pieces of random sizes.
template <typename Take>
void in_pieces(std::string_view text, std::mt19937& random, Take take) {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, 1 + (random() % 40));
    take(piece);
    text.remove_prefix(piece.size());
  }
}

// Streams a report to the reader, and ends it as the executor would when the process exits.
inline ProcessEnded replay(ReportReader& reader, std::string_view report, std::mt19937& random, int exit_status = 0) {
  in_pieces(report, random, [&](std::string_view piece) { reader.on_report(piece); });
  ProcessEnded end{.exit_status = exit_status, .clean_status = exit_status == 0, .progress = reader.progress(false)};
  reader.finish("", end);
  return end;
}

// The text with a few stretches dropped, doubled or overwritten.
inline std::string mangled(std::string text, std::mt19937& random) {
  for (auto changes = 1 + (random() % 3); changes > 0 && !text.empty(); --changes) {
    const std::size_t place = random() % text.size();
    const std::size_t size = 1 + (random() % 30);
    switch (random() % 3) {
      case 0: text.erase(place, size); break;
      case 1: text.insert(place, text.substr(place, size)); break;
      default: text[place] = static_cast<char>(random());
    }
  }
  return text;
}

}  // namespace cordon::testing
