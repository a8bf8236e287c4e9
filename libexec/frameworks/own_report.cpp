#include "frameworks/own_report.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "frameworks/xml_stream.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_remarks = 10'000;

class JunitParser final : public XmlListener {
 public:
  explicit JunitParser(OwnReport& report) : report_(report) {}

  void on_open(const XmlTag& tag) override {
    if (tag.name == "testcase") {
      has_cases_ = true;
      name_ = tag["name"];
      may_fail_ = false;
    } else if (tag.name == "skipped") {
      // Catch2 marks a case so, and still lists its failures.
      may_fail_ = tag["message"].ends_with("!mayfail");
      if (!may_fail_) report_.skips.push_back({name_, std::string(tag["message"])});
    } else if ((tag.name == "failure" || tag.name == "error") && !may_fail_) {
      failure_ = {name_};
    }
  }

  void on_text(std::string_view text) override {
    if (failure_) failure_->text += text;
  }

  void on_close(std::string_view name) override {
    if (failure_) {
      report_.failures.push_back({std::move(failure_->name), std::string(trimmed(failure_->text, " \n"))});
      failure_.reset();
    }
    if (name != "testsuite") return;
    using enum OwnReport::Totals;
    report_.totals = !report_.failures.empty() ? some_failed : has_cases_ ? none_failed : uncounted;
  }

 private:
  OwnReport& report_;
  std::string name_;
  std::optional<OwnReport::Remark> failure_;
  bool has_cases_ = false;
  bool may_fail_ = false;
};

struct Match {
  std::size_t start;
  OwnReport::Remark remark;
};

// At most `most_remarks`: the earliest ones, and always the last.
std::vector<Match> matches_in(const std::string& text, const std::string& wording) {
  std::vector<Match> matches;
  if (wording.empty()) return matches;
  const RE2 pattern("(?m)" + wording, RE2::Latin1);
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(pattern.NumberOfCapturingGroups()) + 1);
  for (std::size_t from = 0;
       pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));) {
    const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
    const auto named = std::find_if(groups.begin() + 1, groups.end(), [](const auto& group) { return !group.empty(); });
    if (matches.size() == most_remarks) matches.pop_back();
    matches.push_back({start, {named == groups.end() ? "" : std::string(*named), std::string(groups[0])}});
    from = start + groups[0].size();
  }
  return matches;
}

}  // namespace

OwnReport parse_own_report(std::string text, const ReportWording& wording) {
  static const RE2 colour(R"(\x1b\[[0-9;]*m|\r)", RE2::Latin1);
  RE2::GlobalReplace(&text, colour, "");
  OwnReport report{.begun = !matches_in(text, wording.begun).empty()};
  std::size_t latest = 0;
  using enum OwnReport::Totals;
  for (const auto& [totals, pattern] : {std::pair(none_failed, &wording.none_failed),
                                        {some_failed, &wording.some_failed},
                                        {none_ran, &wording.none_ran}}) {
    const std::vector<Match> found = matches_in(text, *pattern);
    if (found.empty() || found.back().start < latest) continue;
    latest = found.back().start;
    report.totals = totals;
    report.totals_line = found.back().remark.text;
  }
  if (const std::size_t junit = text.find("<testsuite"); junit != std::string::npos && report.totals == missing) {
    JunitParser parser(report);
    XmlStream(parser).feed(std::string_view(text).substr(junit));
    return report;
  }
  for (Match& match : matches_in(text, wording.failure)) report.failures.push_back(std::move(match.remark));
  for (Match& match : matches_in(text, wording.skip)) report.skips.push_back(std::move(match.remark));
  return report;
}

}  // namespace cordon
