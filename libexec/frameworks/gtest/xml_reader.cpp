// Reads a GoogleTest process that has no preload. Its XML report comes only at the end, so until then its
// printed text says which case runs and what failed. That text never passes a case.
#include <map>
#include <pugixml.hpp>
#include <utility>

#include "frameworks/gtest/readers.hpp"
#include "frameworks/line_splitter.hpp"
#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::gtest {
namespace {

constexpr std::size_t longest_text = std::size_t{1} << 16;
constexpr std::size_t most_texts = 1000;

// The name after a mark such as "[ RUN      ] ".
std::optional<std::string_view> after_mark(std::string_view line, std::string_view mark) {
  const std::size_t place = line.find(mark);
  if (place == std::string_view::npos) return std::nullopt;
  line.remove_prefix(place + mark.size());
  consume_prefix(line, "\x1b[m");  // the end of a colour
  return line.substr(0, line.find('\n'));
}

// "file:line\ntext" as "file:line: text"
std::string with_place(std::string text) {
  constexpr std::string_view nowhere = "unknown file\n";
  if (text.starts_with(nowhere)) return text.substr(nowhere.size());
  const std::size_t newline = text.find('\n');
  return newline == std::string::npos ? text : text.replace(newline, 1, ": ");
}

// The report drops bytes that XML cannot hold.
std::optional<std::uint32_t> find_reported(CaseFinder& finder, std::span<const CaseId> cases, const std::string& name) {
  if (const auto index = finder.next_named(name)) return index;
  const auto plain = [](std::string text) {
    std::erase_if(text, [](char byte) { return static_cast<unsigned char>(byte) <= ' '; });
    return text;
  };
  for (std::uint32_t index = 0; index < cases.size(); ++index) {
    if (plain(cases[index].name) == plain(name)) return index;
  }
  return std::nullopt;
}

// The elements of the cases that ran, with their indexes.
std::vector<std::pair<std::uint32_t, pugi::xml_node>> cases_in(const pugi::xml_document& report,
                                                               std::span<const CaseId> cases) {
  std::vector<std::pair<std::uint32_t, pugi::xml_node>> found;
  CaseFinder finder(cases);
  for (const pugi::xml_node& suite : report.child("testsuites").children("testsuite")) {
    for (const pugi::xml_node& node : suite.children("testcase")) {
      if (std::string_view(node.attribute("status").value()) != "run") continue;
      const std::string name = suite.attribute("name").value() + std::string(".") + node.attribute("name").value();
      if (const auto index = name == "NonTestSuiteFailure." ? std::nullopt : find_reported(finder, cases, name))
        found.emplace_back(*index, node);
    }
  }
  return found;
}

void read_properties(std::uint32_t index, const pugi::xml_node& testcase, CaseLog& log) {
  for (const pugi::xml_node& property : testcase.child("properties").children("property"))
    log.record_property(index, {property.attribute("name").value(), property.attribute("value").value()});
}

class XmlReader final : public ReportReader {
 public:
  XmlReader(const Run& run, CaseLog& log, bool expects_report)
      : cases_(run.cases), log_(log), finder_(run.cases), printed_(cases_.size()), expects_report_(expects_report) {}

  void on_output(Stream stream, std::string_view bytes) override {
    if (stream == Stream::err) return log_.output(current_, stream, bytes);
    lines_.feed(bytes, [&](std::string_view line) { on_line(line); });
  }

  [[nodiscard]] bool has_report() const override { return expects_report_; }

  [[nodiscard]] Progress progress(bool report_file_written) const override {
    return report_file_written ? Progress::done : Progress::before_done;
  }

  // A forked child that returns from the test's body writes the report too.
  [[nodiscard]] bool distrusts_done() const override { return true; }

  void finish(std::string_view report_file, ProcessEnded& end) override {
    lines_.flush([&](std::string_view line) { on_line(line); });
    pugi::xml_document document;
    if (end.progress == Progress::done && document.load_buffer(report_file.data(), report_file.size())) {
      for (const auto& [index, node] : cases_in(document, cases_)) read_case(index, node);
      report_earlier_failures();
      // The report leaves out failures of shared set-up and teardown.
      if (marked_ || end.exit_status != 0) report_shared_failures();
      // Those of a global environment are in it, but with no stage.
      if (!marked_) report_global_failures(document.child("testsuites"));
      return;
    }
    end.progress = Progress::before_done;
    for (std::uint32_t index = 0; index < cases_.size(); ++index) {
      for (const std::string& text : printed_[index]) fail(index, text);
    }
    report_shared_failures();
  }

 private:
  struct SharedFailures {
    Stage stage;
    std::optional<std::string> suite;  // nothing: the whole program
    std::vector<std::string> texts;
  };

  void fail(std::uint32_t index, const std::string& text, Stage stage = Stage::unknown) {
    log_.fail(index, failure_from(with_place(text), stage));
  }

  void on_line(std::string_view line) {
    constexpr std::string_view failure_mark = ": Failure\n";
    if (line.ends_with(failure_mark)) {
      std::vector<std::string>& texts = running_ ? printed_[current_] : shared_texts();
      collecting_ = texts.size() < most_texts ? &texts : nullptr;
      if (collecting_ != nullptr)
        texts.push_back(std::string(line.substr(0, line.size() - failure_mark.size())) + "\n");
    } else if (follow_marks(line)) {
      collecting_ = nullptr;
    } else if (collecting_ != nullptr && collecting_->back().size() < longest_text) {
      collecting_->back() += line;
    }
    log_.output(current_, Stream::out, line);
  }

  bool follow_marks(std::string_view line) {
    if (const auto name = after_mark(line, "[ RUN      ] ")) {
      if (const auto index = running_ ? std::nullopt : finder_.next_named(*name)) {
        running_ = true;
        shared_before_end_.reset();
        shared_stage_ = Stage::teardown;
        log_.start_case(current_ = *index);
      }
      return true;
    }
    for (const std::string_view mark : {"[       OK ] ", "[  SKIPPED ] ", "[  FAILED  ] "}) {
      const auto name = after_mark(line, mark);
      if (!name) continue;
      if ((running_ || shared_before_end_) && name->starts_with(cases_[current_].name)) {
        if (!running_) take_back_shared_failures();
        running_ = false;
        shared_before_end_ = shared_.size();
        const bool failed = mark == "[  FAILED  ] ";
        printed_as_failed_[current_] = failed;
        if (cases_.size() > 1 || failed) log_.end_case(current_, failed ? Outcome::failed : Outcome::unconfirmed, "");
      }
      return true;
    }
    const auto heading = after_mark(line, "[----------] ");
    if (heading && !running_) {
      marked_ = true;
      shared_before_end_.reset();
      const std::size_t from = heading->find(" from ");
      const std::string_view suite = from == std::string_view::npos ? "" : heading->substr(from + 6);
      suite_ = suite.empty() ? std::nullopt : std::optional(std::string(suite.substr(0, suite.find(", where "))));
      shared_stage_ = heading->find("tear-down") == std::string_view::npos ? Stage::setup : Stage::teardown;
    }
    const bool summary = after_mark(line, "[==========] ").has_value();
    if (summary) shared_before_end_.reset();
    if (!running_ && after_mark(line, "[==========] Running ")) {
      for (const auto& [index, failed] : std::exchange(printed_as_failed_, {})) {
        if (failed) failed_in_earlier_run_.emplace(index, printed_[index]);
      }
    }
    return heading || summary;
  }

  // A second end mark means that the case itself printed the first, so the failures in between are its own.
  void take_back_shared_failures() {
    for (std::size_t index = *shared_before_end_; index < shared_.size(); ++index) {
      for (std::string& text : shared_[index].texts) printed_[current_].push_back(std::move(text));
    }
    shared_.resize(*shared_before_end_);
  }

  std::vector<std::string>& shared_texts() {
    if (shared_.size() < most_texts) shared_.push_back({shared_stage_, suite_});
    return shared_.back().texts;
  }

  // Where `main` runs the cases more than once, the report holds only the last time.
  void report_earlier_failures() {
    for (const auto& [index, texts] : failed_in_earlier_run_) {
      for (const std::string& text : texts) fail(index, text);
      log_.end_case(index, Outcome::failed, "");
    }
  }

  void report_shared_failures() {
    for (const SharedFailures& shared : shared_) {
      for (std::uint32_t index = 0; index < cases_.size(); ++index) {
        if (shared.suite && *shared.suite != cases_[index].selector) continue;
        // Without the printer's marks, a case's own failure would look shared.
        const Stage stage = marked_ ? shared.stage : Stage::unknown;
        for (const std::string& text : shared.texts) {
          if (marked_ || !reported_failure_) fail(index, text, stage);
        }
      }
    }
  }

  void report_global_failures(const pugi::xml_node& root) {
    const pugi::xml_node node = root.find_child_by_attribute("name", "NonTestSuiteFailure").child("testcase");
    for (const pugi::xml_node& failure : node.children("failure")) {
      for (std::uint32_t index = 0; index < cases_.size(); ++index) {
        fail(index, failure.attribute("message").value());
      }
    }
  }

  void read_case(std::uint32_t index, const pugi::xml_node& node) {
    read_properties(index, node, log_);
    for (const pugi::xml_node& failure : node.children("failure")) {
      reported_failure_ = true;
      fail(index, failure.attribute("message").value());
    }
    // When a global environment skips, cases are "completed", but at the start of 1970.
    const std::string_view timestamp = node.attribute("timestamp").as_string("9999");
    const bool never_started = value_of(timestamp.substr(0, timestamp.find('-'))) <= 1970;
    const bool skipped = never_started || std::string_view(node.attribute("result").value()) == "skipped";
    const std::string reason = node.child("skipped").attribute("message").value();
    const Outcome outcome = !node.child("failure").empty() ? Outcome::failed
                            : skipped                      ? Outcome::skipped
                                                           : Outcome::passed;
    log_.end_case(index, outcome, reason.substr(reason.find('\n') + 1));
  }

  std::span<const CaseId> cases_;
  CaseLog& log_;
  CaseFinder finder_;
  LineSplitter lines_;
  std::vector<std::vector<std::string>> printed_;  // each case's failures
  std::map<std::uint32_t, bool> printed_as_failed_;
  std::map<std::uint32_t, std::vector<std::string>> failed_in_earlier_run_;
  bool expects_report_;
  std::vector<SharedFailures> shared_;
  std::optional<std::size_t> shared_before_end_;  // how many, at the end mark of the current case
  std::vector<std::string>* collecting_ = nullptr;
  std::optional<std::string> suite_;
  Stage shared_stage_ = Stage::setup;
  std::uint32_t current_ = 0;
  bool running_ = false;
  bool marked_ = false;
  bool reported_failure_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> read_xml(const Run& run, CaseLog& log) {
  return std::make_unique<XmlReader>(run, log, true);
}

void read_xml_properties(std::string_view report, std::span<const CaseId> cases, CaseLog& log) {
  pugi::xml_document document;
  if (!document.load_buffer(report.data(), report.size())) return;
  for (const auto& [index, node] : cases_in(document, cases)) read_properties(index, node, log);
}

std::unique_ptr<ReportReader> read_printed(const Run& run, CaseLog& log) {
  return std::make_unique<XmlReader>(run, log, false);
}

}  // namespace cordon::gtest
