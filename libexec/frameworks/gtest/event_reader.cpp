// Reads the events of --gtest_stream_result_to. They do not say whether a message is a failure, a skip or a
// SUCCEED(), so messages wait until the case, its suite or the program says whether it passed.
#include <algorithm>
#include <charconv>
#include <utility>

#include "frameworks/gtest/readers.hpp"
#include "frameworks/numbers.hpp"
#include "frameworks/one_case.hpp"
#include "isolation/text.hpp"
#include "preload/gtest_property_messages.hpp"

namespace cordon::gtest {
namespace {

constexpr std::size_t most_messages = 1000;
constexpr std::string_view printed_skip = "[  SKIPPED ]";

struct Message {
  std::string place;
  std::string text;
  Throw thrown;
};
using Messages = std::vector<Message>;

std::string decoded_field(std::string_view event, std::string_view key) {
  const std::size_t start = event.find(key);
  std::string_view encoded = start == std::string_view::npos ? "" : event.substr(start + key.size());
  encoded = encoded.substr(0, encoded.find('&'));
  std::string text;
  for (std::size_t index = 0; index < encoded.size(); ++index) {
    unsigned char byte = 0;
    const bool is_escape = encoded[index] == '%' && index + 2 < encoded.size() &&
                           std::from_chars(&encoded[index + 1], &encoded[index + 2] + 1, byte, 16).ec == std::errc();
    text += is_escape ? static_cast<char>(byte) : encoded[index];
    if (is_escape) index += 2;
  }
  return text;
}

std::string joined_texts(const Messages& messages) {
  std::string text;
  for (const Message& message : messages) {
    // With Abseil, even a skip has a trace.
    text += (text.empty() ? "" : "\n") + message.text.substr(0, message.text.find("\nStack trace:\n"));
  }
  return text.erase(text.find_last_not_of('\n') + 1);
}

// Finds a mark in a text that arrives in pieces.
class MarkSearch {
 public:
  explicit MarkSearch(std::string_view mark) : mark_(mark) {}

  // Whether it has been seen so far.
  bool feed(std::string_view bytes) {
    found_ = found_ || holds(tail_.append(bytes), mark_);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), mark_.size()));
    return found_;
  }

 private:
  std::string_view mark_;
  std::string tail_;
  bool found_ = false;
};

class EventReader final : public ReportReader {
 public:
  EventReader(const Run& run, CaseLog& log)
      : cases_(run.cases), one_case_(is_one_case(run.dialect)), log_(log), finder_(run.cases) {
    if (one_case_) log_.start_case(0);
  }

  // Each event is one write. The rest of one that is longer than a record is dropped.
  void on_report(std::string_view event) override {
    if (consume_prefix(event, gtest_property::event)) return add_property(event);
    if (event.ends_with('\n')) event.remove_suffix(1);
    if (consume_prefix(event, "event=TestStart&name=")) return start_case(event);
    if (consume_prefix(event, "event=TestEnd&passed=")) return end_case(event.starts_with('1'));
    if (consume_prefix(event, "event=TestPartResult")) return add_message(event);
    if (consume_prefix(event, "event=TestCaseStart&name=")) return start_suite(event);
    if (consume_prefix(event, "event=TestCaseEnd&passed=")) return end_suite(event.starts_with('1'));
    if (consume_prefix(event, "event=TestIterationEnd&passed=")) return end_iteration(event.starts_with('1'));
    if (consume_prefix(event, "event=TestProgramStart")) program_started_ = true;
    if (consume_prefix(event, "event=TestProgramEnd")) program_ended_ = true;
  }

  void on_output(Stream stream, std::string_view bytes) override {
    if (program_ended_ && stream == Stream::err) broke_on_closed_stream_ = closed_stream_mark_.feed(bytes);
    // The printer's line for a case's end follows the event.
    if (stream == Stream::out && closing_) {
      const std::size_t newline = bytes.find('\n');
      const std::string_view line = bytes.substr(0, newline == std::string_view::npos ? newline : newline + 1);
      if (!unpassed_.empty() && unpassed_.back().index == *closing_) {
        unpassed_.back().printed_as_skipped = skip_mark_.feed(line);
        if (line.ends_with('\n') && !unpassed_.back().printed_as_skipped) end(*closing_, Outcome::failed, {});
      }
      log_.output(*closing_, stream, line);
      if (line.ends_with('\n')) closing_.reset();
      bytes.remove_prefix(line.size());
    }
    log_.output(running_.value_or(expected_), stream, bytes);
  }

  [[nodiscard]] bool has_report() const override { return !one_case_ || suites_ > 0 || !global_setup_.empty(); }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    if (one_case_) return program_started_ && !program_ended_ ? Progress::before_done : Progress::no_report;
    return program_ended_ ? Progress::done : Progress::before_done;
  }

  // GoogleTest closes the stream after RUN_ALL_TESTS, and aborts on any later event, such as a second call's.
  [[nodiscard]] bool broke_over_report() const override { return broke_on_closed_stream_; }

  void finish(std::string_view report_file, ProcessEnded& /*end*/) override {
    if (!report_file.empty()) read_xml_properties(report_file, cases_, log_);
    if (program_ended_) return;
    // The event that would classify the held messages will never come. They go to the case that was cut short.
    cut_short_ = true;
    if (in_suite_) end_suite(false);
    const std::uint32_t last = running_.value_or(expected_);
    if (suites_ == 0) fail(last, global_setup_, Stage::unknown);
    fail(last, messages_, Stage::unknown);
  }

 private:
  struct Unpassed {
    std::uint32_t index;
    Messages messages;
    bool passed_over = false;
    bool printed_as_skipped = false;
  };

  void fail(std::uint32_t index, const Messages& messages, Stage stage) {
    for (const Message& message : messages) {
      Failure failure = failure_from(message.place + message.text, one_case_ ? Stage::unknown : stage);
      message.thrown.explain(failure);
      log_.fail(index, std::move(failure));
    }
  }

  void end(std::uint32_t index, Outcome outcome, const Messages& messages) {
    if (outcome == Outcome::failed) fail(index, messages, Stage::unknown);
    if (!one_case_) log_.end_case(index, outcome, outcome == Outcome::skipped ? joined_texts(messages) : "");
  }

  void add_message(std::string_view event) {
    const std::string file = decoded_field(event, "&file=");
    Message message{file.empty() ? "" : file + ":" + ungrouped(decoded_field(event, "&line=")) + ": ",
                    decoded_field(event, "&message=")};
    if (message.text == "Succeeded" || message.text.starts_with("Succeeded\n")) return;
    if (failure_from(message.place + message.text, Stage::unknown).kind == Failure::Kind::exception)
      message.thrown = log_.last_throw();
    Messages& held = in_case_       ? messages_
                     : in_suite_    ? (suite_cases_ == 0 ? suite_setup_ : suite_teardown_)
                     : suites_ == 0 ? global_setup_
                                    : global_teardown_;
    if (held.size() < most_messages) held.push_back(std::move(message));
  }

  void add_property(std::string_view event) {
    const std::size_t end = event.find('\0');
    if (!ended_ || end == std::string_view::npos) return;
    log_.record_property(*ended_, {std::string(event.substr(0, end)), std::string(event.substr(end + 1))});
  }

  void start_suite(std::string_view name) {
    suite_ = std::string(name) + ".";
    in_suite_ = true;
    suite_cases_ = 0;
    ++suites_;
  }

  void start_case(std::string_view name) {
    in_case_ = true;
    ++suite_cases_;
    closing_.reset();
    running_ = one_case_ ? 0 : finder_.next_named(suite_ + std::string(name));
    if (running_ && !one_case_) log_.start_case(*running_);
  }

  void end_case(bool passed) {
    in_case_ = false;
    Messages messages = std::exchange(messages_, {});
    // When a shared set-up has failed, GoogleTest gives each case that it does not run one empty message.
    const bool passed_over = !passed && messages.size() == 1 && messages.front().text.empty();
    suite_ran_a_case_ |= !passed_over;
    ended_ = closing_ = std::exchange(running_, std::nullopt);
    if (!closing_) return;
    const std::uint32_t index = *closing_;
    skip_mark_ = MarkSearch(printed_skip);
    expected_ = std::min(index + 1, static_cast<std::uint32_t>(cases_.size() - 1));
    if (!one_case_ || suite_members_.empty()) suite_members_.push_back(index);
    // It may be a skip, and this outcome stands if the executor is lost before the suite ends.
    end(index, passed ? Outcome::passed : Outcome::unconfirmed, {});
    if (!passed) unpassed_.push_back({index, std::move(messages), passed_over});
  }

  void end_suite(bool passed) {
    const bool setup_failed = !passed && !suite_setup_.empty() && !suite_ran_a_case_;
    const bool has_other_culprit = setup_failed || !suite_teardown_.empty() || suite_cases_ > 1 || cut_short_;
    for (Unpassed& unpassed : unpassed_) {
      if (unpassed.passed_over) unpassed.messages = suite_setup_;
      const bool skipped = passed || unpassed.passed_over || (has_other_culprit && unpassed.printed_as_skipped);
      end(unpassed.index, skipped ? Outcome::skipped : Outcome::failed, unpassed.messages);
    }
    if (suite_members_.empty() && !passed) fail(running_.value_or(expected_), suite_setup_, Stage::unknown);
    for (const std::uint32_t index : suite_members_) {
      if (setup_failed) fail(index, suite_setup_, Stage::setup);
      if (!passed) fail(index, suite_teardown_, Stage::teardown);
    }
    unpassed_.clear();
    suite_members_.clear();
    suite_setup_.clear();
    suite_teardown_.clear();
    in_suite_ = suite_ran_a_case_ = false;
  }

  void end_iteration(bool passed) {
    for (std::uint32_t index = 0; index < cases_.size(); ++index) {
      if (passed && suites_ == 0 && !global_setup_.empty()) end(index, Outcome::skipped, global_setup_);
      if (!passed) fail(index, global_setup_, Stage::setup);
      if (!passed) fail(index, global_teardown_, Stage::teardown);
    }
  }

  std::span<const CaseId> cases_;
  bool one_case_;  // everything that the program runs is case 0
  CaseLog& log_;
  CaseFinder finder_;

  bool program_started_ = false;
  bool program_ended_ = false;
  MarkSearch closed_stream_mark_{"sockfd_ != -1"};
  bool broke_on_closed_stream_ = false;
  bool cut_short_ = false;
  std::size_t suites_ = 0;
  Messages global_setup_;
  Messages global_teardown_;

  bool in_suite_ = false;
  bool suite_ran_a_case_ = false;
  std::string suite_;
  std::size_t suite_cases_ = 0;
  std::vector<std::uint32_t> suite_members_;
  std::vector<Unpassed> unpassed_;
  Messages suite_setup_;
  Messages suite_teardown_;

  bool in_case_ = false;
  Messages messages_;
  std::optional<std::uint32_t> running_;  // nothing for a case that was not asked for
  std::optional<std::uint32_t> ended_;
  std::optional<std::uint32_t> closing_;  // the same, until its last line has been printed
  MarkSearch skip_mark_{printed_skip};
  std::uint32_t expected_ = 0;
};

}  // namespace

std::unique_ptr<ReportReader> read_events(const Run& run, CaseLog& log) {
  return std::make_unique<EventReader>(run, log);
}

}  // namespace cordon::gtest
