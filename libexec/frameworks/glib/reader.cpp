#include "frameworks/glib/reader.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "frameworks/glib/complaint.hpp"
#include "frameworks/glib/log.hpp"
#include "frameworks/glib/selection.hpp"
#include "frameworks/line_splitter.hpp"
#include "isolation/text.hpp"

namespace cordon::glib {
namespace {

// GTestResult.
enum class Result : std::uint8_t { success, skipped, failure, incomplete };

constexpr std::size_t most_assertions = 1000;

// What follows the name in the rest of a TAP point. GLib prints "?" for a character that the locale lacks.
std::optional<std::string_view> after_name(std::string_view rest, std::string_view name) {
  const auto* const foreign = std::ranges::find_if(name, [](char byte) { return (byte & 0x80) != 0; });
  if (!consume_prefix(rest, {name.begin(), foreign})) return std::nullopt;
  if (foreign != name.end()) rest.remove_prefix(std::min({rest.find(" # "), rest.find(" - "), rest.size()}));
  return rest.empty() || rest.starts_with(" # ") || rest.starts_with(" - ") ? std::optional(rest) : std::nullopt;
}

class Reader final : public ReportReader {
 public:
  Reader(const Run& run, CaseLog& log, bool is_random)
      : run_(run), log_(log), is_random_(is_random), order_(order_of(run)), listening_(order_.front()) {
    for (const std::uint32_t index : order_) indexes_[{run.cases[index].name, run.cases[index].match}] = index;
  }

  void on_report(std::string_view bytes) override {
    std::string_view rest = unread_.append(bytes);
    while (const std::optional<Record> record = take_record(rest)) on_record(*record);
    unread_.erase(0, unread_.size() - rest.size());
  }

  void on_output(Stream stream, std::string_view bytes) override {
    lines_.at(static_cast<std::size_t>(stream)).feed(bytes, [&](std::string_view line) { on_line(stream, line); });
  }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return ended_ >= order_.size() && !is_in_case_ ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    flush_lines();
    if (!has_log_ && !running_ && logged_) start_next();
    if (!running_) return;
    end.stage = stage_;
    const std::optional<Complaint>& last = logged_ ? logged_ : printed_;
    const bool is_failed_check = last && last->explains(end);
    if (last && last->kind != Complaint::Kind::assertion && end.ending == Ending::crashed)
      failures_.push_back({Failure::Kind::assertion, stage_, last->text});
    if (is_failed_check && !failures_.empty()) failures_.back().stacks = std::exchange(end.stacks, {});
    report_failures();
    if (!is_failed_check) return;
    log_.end_case(*running_, Outcome::failed, {});
    end.ending = Ending::dismissed;
  }

 private:
  void on_record(const Record& record) {
    has_log_ = true;
    switch (record.type) {
      case LogType::skip_case: ++seen_[std::string(record.text())]; break;
      case LogType::start_case: start_named(std::string(record.text())); break;
      case LogType::stop_case: stop(result_of(record.first_number), record.text(1)); break;
      case LogType::error:
      case LogType::message: note(logged_complaint(record.text(), record.type == LogType::error)); break;
      case LogType::enter_setup: stage_ = Stage::setup; break;
      case LogType::enter_test: stage_ = Stage::test; break;
      case LogType::enter_teardown: stage_ = Stage::teardown; break;
      default: break;
    }
  }

  static Result result_of(double number) {
    return number >= 0 && number <= static_cast<double>(Result::incomplete) ? static_cast<Result>(number)
                                                                            : Result::failure;
  }

  void note(std::optional<Complaint> complaint) {
    if (!complaint) return;
    if (complaint->kind == Complaint::Kind::assertion && failures_.size() < most_assertions)
      failures_.push_back({Failure::Kind::assertion, stage_, complaint->text});
    logged_ = std::move(complaint);
  }

  void start_named(const std::string& name) {
    flush_lines();
    failures_.clear();
    logged_.reset();
    printed_.reset();
    is_in_case_ = true;
    stage_ = Stage::test;
    if (const auto found = indexes_.find({name, seen_[name]++}); found != indexes_.end()) start(found->second);
  }

  // TAP has no line for the start of a case.
  void start_next() {
    if (!running_ && ended_ < order_.size()) start(order_[ended_]);
  }

  void start(std::uint32_t index) {
    running_ = listening_ = index;
    log_.start_case(index);
  }

  void stop(Result result, std::string_view message) {
    is_in_case_ = false;
    if (!running_) return;
    if (result == Result::failure) {
      if (!message.empty() || failures_.empty())
        failures_.push_back({.text = message.empty() ? "g_test_fail() was called" : std::string(message)});
      report_failures();
    }
    const Outcome outcome = result == Result::success   ? Outcome::passed
                            : result == Result::failure ? Outcome::failed
                                                        : Outcome::skipped;
    log_.end_case(*running_, outcome, std::string(result == Result::incomplete ? "incomplete: " : "").append(message));
    ++ended_;
    running_.reset();
    failures_.clear();
    logged_.reset();
    printed_.reset();
  }

  void report_failures() {
    if (is_random_ && !failures_.empty()) failures_.back().text += "\nits random numbers came from --seed=" + seed_;
    for (Failure& failure : failures_) log_.fail(*running_, std::move(failure));
  }

  void flush_lines() {
    for (const Stream stream : {Stream::out, Stream::err})
      lines_.at(static_cast<std::size_t>(stream)).flush([&](std::string_view line) { on_line(stream, line); });
  }

  void on_line(Stream stream, std::string_view line) {
    if (auto complaint = printed_complaint(line)) printed_ = std::move(complaint);
    if (stream == Stream::err || !take_tap(trimmed(line, "\n"))) log_.output(listening_, stream, line);
  }

  // Returns false for a line that belongs in the case's output.
  bool take_tap(std::string_view line) {
    if (line.starts_with("TAP version ")) return !is_in_case_;
    if (seed_.empty() && consume_prefix(line, "# random seed: ")) {
      seed_ = line;
      return true;
    }
    const bool is_heading =
        line.ends_with(" tests") && (line.starts_with("# Start of ") || line.starts_with("# End of "));
    if (is_heading || line.starts_with("1..")) {
      if (!has_log_) start_next();
      return !is_in_case_;
    }
    if (holds(line, "ok ") && take_point(line)) return true;
    static const RE2 fatal(R"((?:Bail out!|not ok /.*? -) (.+))", RE2::Latin1);
    if (has_log_) return false;
    if (std::string text; RE2::FullMatch(std::string(line), fatal, &text)) note(logged_complaint(text, true));
    if (consume_prefix(line, "# ")) note(logged_complaint(line, false));
    return false;
  }

  bool take_point(std::string_view line) {
    // The case may have left a line unfinished.
    static const RE2 point(R"((.*?)(not )?ok \d+ (/.*))", RE2::Latin1);
    std::string before;
    std::string negation;
    std::string rest;
    if (!RE2::FullMatch(std::string(line), point, &before, &negation, &rest)) return false;
    const bool expects_point = has_log_ ? running_.has_value() : ended_ < order_.size();
    auto remark =
        expects_point ? after_name(rest, run_.cases[has_log_ ? *running_ : order_[ended_]].name) : std::nullopt;
    if (!remark) return rest.ends_with(" # SKIP") || rest.ends_with(" # SKIP by request (-s option)");
    if (!has_log_) start_next();
    log_.output(listening_, Stream::out, before);
    if (has_log_) return true;
    Result result = negation.empty() ? Result::success : Result::failure;
    if (consume_prefix(*remark, negation.empty() ? " # SKIP" : " # TODO"))
      result = negation.empty() ? Result::skipped : Result::incomplete;
    consume_prefix(*remark, " - ");
    stop(result, trimmed(*remark));
    start_next();
    return true;
  }

  const Run& run_;
  CaseLog& log_;
  bool is_random_;
  std::vector<std::uint32_t> order_;
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> indexes_;  // by name and match
  std::map<std::string, std::uint32_t> seen_;

  std::string unread_;
  std::array<LineSplitter, 2> lines_;
  bool has_log_ = false;
  std::string seed_;

  std::size_t ended_ = 0;
  std::uint32_t listening_;
  bool is_in_case_ = false;  // by the log, and even in one that was not asked for
  std::optional<std::uint32_t> running_;
  Stage stage_ = Stage::unknown;
  // They count only if GLib fails the case, which may yet call itself incomplete.
  std::vector<Failure> failures_;
  std::optional<Complaint> logged_;
  std::optional<Complaint> printed_;
};

}  // namespace

std::unique_ptr<ReportReader> read_cases(const Subject& subject, const Run& run, CaseLog& log) {
  return std::make_unique<Reader>(run, log, subject.image.links_symbol("g_test_rand_"));
}

}  // namespace cordon::glib
