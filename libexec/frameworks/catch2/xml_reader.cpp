// Reads the XML report of several cases as it is written, and words failures as the console report does.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "frameworks/catch2/names.hpp"
#include "frameworks/catch2/readers.hpp"
#include "frameworks/xml_stream.hpp"
#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

constexpr std::size_t longest_text = std::size_t{1} << 20;
constexpr std::size_t deepest_section = 100;

std::string indented(std::string_view text) {
  std::string lines = "\n  ";
  for (const char byte : text) lines.append(1, byte).append(byte == '\n' ? "  " : "");
  return lines;
}

bool is_root(std::string_view name) { return name == "Catch" || name == "Catch2TestRun"; }

// An Expression with what it holds, or a Failure, Exception or Skip that stands alone.
struct Assertion {
  std::string element;
  std::string place;
  std::string macro;
  bool succeeded = false;
  bool threw = false;
  std::string text;
};

struct OpenCase {
  std::optional<std::uint32_t> index;  // none for one that was not asked for
  std::string name;
  bool should_fail = false;
  bool may_fail = false;
  std::optional<bool> succeeded;
  bool skipped = false;
  std::string skip_reason;
  std::vector<std::string> sections;
  std::string messages;  // for the next assertion
  std::optional<Assertion> assertion;
  HeldFailures failures;
  HeldFailures perhaps_failures;  // of macros whose failure need not count
};

class XmlReader final : public ReportReader, private XmlListener {
 public:
  XmlReader(const Run& run, CaseLog& log, bool preloaded) : log_(log), preloaded_(preloaded) {
    for (std::uint32_t index = 0; index < run.cases.size(); ++index) {
      awaited_.emplace(Key(reported_name(run.cases[index].name), line_of(run.cases[index])), index);
    }
    const CaseId& first = run.cases.front();
    with_twins_ = !run.whole_program && run.cases.size() == 1 && first.matches > 1 && spec_of(first) != "*";
    if (with_twins_) twins_before_ = first.match;
  }

  void on_report(std::string_view bytes) override { stream_.feed(bytes); }
  void on_output(Stream stream, std::string_view bytes) override { log_.output(latest_, stream, bytes); }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return done_ ? Progress::done : Progress::before_done;
  }
  [[nodiscard]] bool has_report() const override { return has_report_; }
  [[nodiscard]] bool distrusts_done() const override { return !preloaded_; }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    if (case_ && case_->index) case_->failures.report(log_, *case_->index);
    if (case_ && !case_->index && with_twins_) {
      log_.fail(0, {Failure::Kind::protocol, Stage::unknown,
                    fmt::format("this happened in '{}', which Catch2 confuses with this case; rename one of them",
                                case_->name)});
    }
    end.clean_status |= twin_failed_ || (any_skipped_ && end.exit_status == all_skipped_status);
  }

 private:
  using Key = std::pair<std::string, std::string>;  // a name and a line

  void on_open(const XmlTag& tag) override {
    text_.clear();
    captured_.reset();
    has_report_ |= is_root(tag.name);
    if (done_ || dying_) return;
    if (tag.name == "OverallResultsCases") return check_totals(tag);
    if (tag.name == "TestCase") return open_case(tag);
    if (!case_) return;
    if (tag.name == "Section") {
      case_->sections.emplace_back(tag["name"]);
    } else if (tag.name == "FatalErrorCondition") {
      // The executor has seen the signal itself. Catch2's handler goes on to close the case and the report.
      dying_ = true;
      case_->assertion.reset();
    } else if (tag.name == "OverallResult") {
      // In a damaged report, a second one is the next case's.
      case_->succeeded = case_->succeeded.value_or(true) && tag["success"] == "true";
      case_->skipped = tag.number("skips") > 0;
    } else if (tag.name == "StdOut" || tag.name == "StdErr") {
      captured_ = tag.name == "StdOut" ? Stream::out : Stream::err;
      at_start_of_capture_ = true;
    } else if (tag.name == "Expression" || tag.name == "Failure" || tag.name == "Exception" || tag.name == "Skip") {
      if (!case_->assertion) {
        case_->assertion = {tag.name, tag.place(), std::string(tag["type"]), tag["success"] == "true"};
      }
    }
  }

  void on_text(std::string_view text) override {
    if (captured_ && text_.size() >= longest_text) print_captured(text_.size() - 1000);
    if (text_.size() < longest_text) text_ += text;
  }

  void on_close(std::string_view name) override {
    if (is_root(name)) {
      // After a handler in a forked child, the case goes on.
      if (!std::exchange(dying_, false)) done_ = true;
    } else if (case_ && !done_ && !dying_) {
      close_in_case(name);
    }
    text_.clear();
    captured_.reset();
  }

  // A failure outside any case, or a damaged report, shows only here.
  void check_totals(const XmlTag& totals) {
    const std::uint32_t failed = totals.number("failures");
    const std::uint32_t all =
        totals.number("successes") + failed + totals.number("expectedFailures") + totals.number("skips");
    if (std::exchange(has_totals_, true) || (all == cases_read_ && failed <= failures_read_)) return;
    log_.fail(latest_, {Failure::Kind::protocol, Stage::unknown,
                        fmt::format("Catch2 counts {} cases, {} of them failed, but its report shows {} and {}", all,
                                    failed, cases_read_, failures_read_)});
  }

  void open_case(const XmlTag& tag) {
    ++cases_read_;
    if (case_ && case_->index) case_->failures.report(log_, *case_->index);
    const std::string tags = lower_case(tag["tags"]);
    case_ = {.name = std::string(tag["name"]),
             .should_fail = holds(tags, "[!shouldfail]"),
             .may_fail = holds(tags, "[!mayfail]")};
    if (twins_before_ > 0) {
      --twins_before_;
      return;
    }
    const Key key(reported_name(tag["name"]), std::to_string(tag.number("line")));
    const auto found = awaited_.lower_bound(key);
    if (found == awaited_.end() || found->first != key) return;
    case_->index = latest_ = found->second;
    awaited_.erase(found);
    log_.start_case(latest_);
  }

  void close_in_case(std::string_view name) {
    if (captured_) {
      text_.resize(text_.find_last_not_of(blanks) + 1);
      text_ += '\n';
      print_captured(text_.size());
    } else if (name == "TestCase") {
      close_case();
    } else if (name == "Section" && !case_->sections.empty()) {
      case_->sections.pop_back();
    } else if (name == "Info" && case_->messages.size() < longest_text) {
      case_->messages += indented(trimmed(text_));
    } else if (name == "Warning") {
      print("warning:" + indented(trimmed(text_)) + "\n");
    } else if (case_->assertion) {
      add_to_assertion(name, *case_->assertion);
    }
  }

  void add_to_assertion(std::string_view name, Assertion& assertion) {
    const std::string_view text = trimmed(text_);
    if (name == "Original") assertion.text = indented(fmt::format("{}( {} )", assertion.macro, text));
    if (name == "Expanded" && !assertion.text.ends_with(fmt::format("( {} )", text))) {
      assertion.text += "\nwith expansion:" + indented(text);
    }
    if (name == "Exception") assertion.text += "\ndue to unexpected exception with message:" + indented(text);
    if (name == "Failure" && !text.empty()) assertion.text += "\nexplicitly with message:" + indented(text);
    if (name == "Skip" && !text.empty()) assertion.text = fmt::format(" {}", text);
    assertion.threw |= name == "Exception";
    if (name == assertion.element) close_assertion(*std::exchange(case_->assertion, std::nullopt));
  }

  void close_assertion(const Assertion& assertion) {
    const std::string messages = std::exchange(case_->messages, "");
    if (assertion.element == "Skip") {
      if (case_->skip_reason.empty()) case_->skip_reason = assertion.place + ":" + assertion.text;
      return;
    }
    std::string text = assertion.place + (assertion.succeeded ? ": PASSED:" : ": FAILED:") + assertion.text;
    if (!messages.empty()) text += "\nwith messages:" + messages;
    if (assertion.succeeded) return print(text + "\n");
    if (!case_->sections.empty()) text += "\nin section:";
    for (std::size_t depth = 0; depth < std::min(case_->sections.size(), deepest_section); ++depth) {
      text += indented(case_->sections[depth]);
    }
    const bool may_not_count = assertion.macro.ends_with("_NOFAIL") || holds(assertion.macro, "CHECKED_");
    (may_not_count ? case_->perhaps_failures : case_->failures)
        .add(assertion.threw ? Failure::Kind::exception : Failure::Kind::assertion, std::move(text),
             assertion.threw ? log_.last_throw() : Throw{});
  }

  void close_case() {
    OpenCase ended = *std::exchange(case_, std::nullopt);
    if (ended.succeeded != true || !ended.failures.empty()) ++failures_read_;
    twin_failed_ |= with_twins_ && !ended.index && ended.succeeded == false;
    if (!ended.index) return;
    const std::uint32_t index = *ended.index;
    if (!ended.succeeded) return ended.failures.report(log_, index);
    if (*ended.succeeded && ended.failures.empty()) {
      any_skipped_ |= ended.skipped;
      return log_.end_case(index, ended.skipped ? Outcome::skipped : Outcome::passed, std::move(ended.skip_reason));
    }
    if (*ended.succeeded && (ended.should_fail || ended.may_fail)) {
      ended.failures.print_as_expected(log_, index);
      return log_.end_case(index, Outcome::passed, "");
    }
    if (ended.failures.empty() && ended.should_fail) ended.failures.add_unexpected_pass();
    if (ended.failures.empty()) ended.failures = std::move(ended.perhaps_failures);
    if (ended.failures.empty())
      ended.failures.add(Failure::Kind::assertion, "Catch2 failed it, but names no assertion");
    ended.failures.report(log_, index);
    log_.end_case(index, Outcome::failed, "");
  }

  void print(std::string_view text, Stream stream = Stream::out) {
    if (case_ && case_->index) log_.output(*case_->index, stream, text);
  }

  // Catch2 trims the text, and puts it on lines of its own.
  void print_captured(std::size_t size) {
    std::string_view text = std::string_view(text_).substr(0, size);
    if (std::exchange(at_start_of_capture_, false) && text.starts_with('\n')) text.remove_prefix(1);
    print(with_bytes_restored(text), *captured_);
    text_.erase(0, size);
  }

  CaseLog& log_;
  bool preloaded_;
  XmlStream stream_{*this};
  std::multimap<Key, std::uint32_t> awaited_;
  // Catch2 2 runs a case together with those whose names differ only in case or outer spaces.
  bool with_twins_ = false;
  std::uint32_t twins_before_ = 0;
  bool twin_failed_ = false;

  std::optional<OpenCase> case_;
  std::uint32_t latest_ = 0;
  std::string text_;  // since the last tag
  std::optional<Stream> captured_;
  bool at_start_of_capture_ = false;
  std::uint32_t cases_read_ = 0;
  std::uint32_t failures_read_ = 0;
  bool has_report_ = false;
  bool has_totals_ = false;
  bool any_skipped_ = false;
  bool dying_ = false;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> read_xml(const Run& run, CaseLog& log, bool preloaded) {
  return std::make_unique<XmlReader>(run, log, preloaded);
}

}  // namespace cordon::catch2
