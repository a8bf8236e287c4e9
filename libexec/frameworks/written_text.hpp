// Keeps all that a process wrote, in case its report is not where cordon asked for it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frameworks/capped_text.hpp"
#include "frameworks/framework.hpp"
#include "frameworks/own_report.hpp"

namespace cordon {

class WrittenText {
 public:
  void add_report(std::string_view bytes) { add(0, bytes); }
  void add_output(Stream stream, std::string_view bytes) { add(stream == Stream::out ? 1 : 2, bytes); }
  void add_file(std::uint32_t file, std::string_view bytes) { add(3 + file, bytes); }

  // Returns the texts, the likeliest to hold a report first, and forgets them.
  std::vector<std::string> take() {
    std::vector<std::string> texts;
    texts.reserve(sources_.size());
    for (auto& [source, text] : sources_) texts.push_back(text.take());
    return texts;
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{8} << 20;

  void add(std::uint32_t source, std::string_view bytes) {
    sources_.try_emplace(source, most_bytes).first->second.append(bytes);
  }

  std::map<std::uint32_t, CappedText> sources_;
};

// The report in the first text that has totals, or else in the first that has any part of one.
inline OwnReport find_own_report(const std::vector<std::string>& texts, const ReportWording& wording) {
  OwnReport partial;
  for (const std::string& text : texts) {
    OwnReport report = parse_own_report(text, wording);
    if (report.totals != OwnReport::Totals::missing) return report;
    if (!partial.begun && partial.failures.empty()) partial = std::move(report);
  }
  return partial;
}

}  // namespace cordon
