#include "frameworks/doctest/reader.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "frameworks/doctest/listing.hpp"
#include "frameworks/xml_stream.hpp"
#include "isolation/text.hpp"

namespace cordon::doctest {
namespace {

constexpr std::size_t longest_text = std::size_t{1} << 16;
constexpr std::size_t most_failures = 1000;
constexpr std::size_t deepest_subcase = 1000;

// An Expression, a Message or an Exception.
struct Remark {
  XmlTag tag;
  std::string text;
};

// How a part of a remark is introduced, after doctest's own console report.
std::string_view label_of(std::string_view element) {
  if (element == "Expanded") return "\n  values: ";
  if (element == "Exception") return "\n  threw: ";
  if (element == "ExpectedException") return "\n  expected an exception of type: ";
  if (element == "ExpectedExceptionString") return "\n  expected an exception that says: ";
  if (element == "Info") return "\n  logged: ";
  return "";
}

class Reader final : public ReportReader, private XmlListener {
 public:
  Reader(const Run& run, CaseLog& log, bool preloaded) : log_(log), preloaded_(preloaded) {
    for (std::uint32_t index = 0; index < run.cases.size(); ++index) {
      pending_.emplace(Key{run.cases[index].name, Selector::parse(run.cases[index].selector).place}, index);
    }
  }

  void on_report(std::string_view bytes) override { xml_.feed(bytes); }
  void on_output(Stream stream, std::string_view bytes) override { log_.output(listening_, stream, bytes); }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return done_ ? Progress::done : Progress::before_done;
  }
  [[nodiscard]] bool has_report() const override { return has_report_; }
  [[nodiscard]] bool distrusts_done() const override { return !preloaded_; }

  void finish(std::string_view /*report_file*/, ProcessEnded& /*end*/) override {
    if (running_) report_failures(*running_);
  }

 private:
  using Key = std::pair<std::string, std::string>;  // name and place

  void on_open(const XmlTag& tag) override {
    has_report_ = true;
    // The signal handler goes on to write a whole, clean ending, in which the case may even have passed.
    in_signal_handler_ |= tag.name == "Exception" && tag["crash"] == "true";
    if (in_signal_handler_) return;
    text_.clear();
    if (tag.name == "TestCase") {
      if (tag["skipped"] != "true") start_case(tag);
    } else if (!running_) {
      done_ |= tag.name == "OverallResultsTestCases";
    } else if (tag.name == "OverallResultsAsserts") {
      end_case(*running_, tag);
    } else if (tag.name == "SubCase") {
      if (subcases_.size() < deepest_subcase) subcases_.emplace_back(tag["name"]);
    } else if (!remark_ && (tag.name == "Expression" || tag.name == "Message" || tag.name == "Exception")) {
      remark_ = Remark{tag};
    }
  }

  void on_text(std::string_view text) override { text_.append(text.substr(0, longest_text - text_.size())); }

  void on_close(std::string_view name) override {
    if (in_signal_handler_) {
      // If more follows, it was a forked child that died.
      in_signal_handler_ = name != "doctest";
    } else if (remark_ && name == remark_->tag.name) {
      take(*std::exchange(remark_, std::nullopt));
    } else if (remark_ && remark_->text.size() < longest_text) {
      const std::string_view text = trimmed_text();
      remark_->text += name == "Original" ? fmt::format("{}( {} )", remark_->tag["type"], text)
                                          : fmt::format("{}{}", label_of(name), text);
    } else if (name == "SubCase" && !subcases_.empty()) {
      subcases_.pop_back();
    }
  }

  [[nodiscard]] std::string_view trimmed_text() const { return trimmed(text_, " \n"); }

  void start_case(const XmlTag& tag) {
    if (running_) report_failures(*running_);
    running_.reset();
    remark_.reset();
    subcases_.clear();
    done_ = false;
    const Key key{tag["name"], tag.place()};
    const auto found = pending_.lower_bound(key);
    if (found == pending_.end() || found->first != key) return;
    running_ = listening_ = found->second;
    pending_.erase(found);
    case_ = tag;
    log_.start_case(listening_);
  }

  void take(Remark remark) {
    const XmlTag& tag = remark.tag;
    const bool is_exception = tag.name == "Exception";
    std::string text = is_exception ? fmt::format("{}: the case threw an exception: {}", case_.place(), trimmed_text())
                                    : fmt::format("{}: {}", tag.place(), remark.text);
    for (const std::string& subcase : subcases_) text.append("\n  in subcase: ").append(subcase);
    if (tag["type"].starts_with("WARN") || tag["success"] == "true") {
      log_.output(listening_, Stream::out, text + "\n");
    } else if (failures_.size() < most_failures) {
      failures_.push_back(
          {is_exception ? Failure::Kind::exception : Failure::Kind::assertion, Stage::unknown, std::move(text)});
      if (is_exception) log_.last_throw().explain(failures_.back());
    }
  }

  // Whether the result is what the case's decorators expect. Nothing if failures count as usual.
  [[nodiscard]] std::optional<bool> meets_expectation(const XmlTag& totals, bool failed) const {
    if (case_["should_fail"] == "true") return failed || totals["test_case_success"] == "true";
    if (case_["may_fail"] == "true" && failed) return true;
    if (totals.number("expected_failures") == 0) return std::nullopt;
    return totals.number("expected_failures") == totals.number("failures");
  }

  void end_case(std::uint32_t index, const XmlTag& totals) {
    const bool failed = !failures_.empty() || totals["failures"] != "0";
    const std::optional<bool> expectation = meets_expectation(totals, failed);
    // Older releases do not give their own verdict.
    const bool objects = !totals["test_case_success"].empty() && totals["test_case_success"] != "true";
    const bool passed = expectation.value_or(!failed) && !objects;
    const auto explain = [&](Failure::Kind kind, std::string_view why) {
      log_.fail(index, {kind, Stage::unknown, fmt::format("{}: {}", case_.place(), why)});
    };
    if (passed) {
      failures_.clear();
    } else if (case_["should_fail"] == "true") {
      explain(Failure::Kind::unexpected_pass, "it should have failed, but did not");
    } else if (expectation == false) {
      const bool too_few = totals.number("failures") < totals.number("expected_failures");
      explain(
          too_few ? Failure::Kind::unexpected_pass : Failure::Kind::assertion,
          fmt::format("expected {} failed assertions, but had {}", totals["expected_failures"], totals["failures"]));
    } else if (!failed && !case_["timeout"].empty()) {
      explain(Failure::Kind::assertion, fmt::format("it took longer than its limit of {} s", case_["timeout"]));
    }
    report_failures(index);
    log_.end_case(index, passed ? Outcome::passed : Outcome::failed, "");
    running_.reset();
  }

  void report_failures(std::uint32_t index) {
    for (Failure& failure : std::exchange(failures_, {})) log_.fail(index, std::move(failure));
  }

  CaseLog& log_;
  bool preloaded_;
  XmlStream xml_{*this};
  std::multimap<Key, std::uint32_t> pending_;
  bool has_report_ = false;
  bool done_ = false;
  bool in_signal_handler_ = false;

  std::optional<std::uint32_t> running_;  // nothing for a case that was not asked for
  std::uint32_t listening_ = 0;           // the case that output goes to
  XmlTag case_;
  std::vector<std::string> subcases_;
  std::vector<Failure> failures_;  // held, since only the case's end says whether they were expected
  std::optional<Remark> remark_;
  std::string text_;
};

}  // namespace

std::unique_ptr<ReportReader> read_report(const Run& run, CaseLog& log, bool preloaded) {
  return std::make_unique<Reader>(run, log, preloaded);
}

}  // namespace cordon::doctest
