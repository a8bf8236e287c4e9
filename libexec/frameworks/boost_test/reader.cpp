#include "frameworks/boost_test/reader.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "frameworks/boost_test/log_line.hpp"
#include "frameworks/boost_test/results.hpp"
#include "frameworks/boost_test/selection.hpp"
#include "frameworks/boost_test/stack.hpp"
#include "frameworks/line_splitter.hpp"

namespace cordon::boost_test {
namespace {

using Kind = LogLine::Kind;

constexpr std::size_t longest_text = std::size_t{1} << 16;
constexpr std::size_t longest_name = 4096;
constexpr std::size_t most_failures = 1000;
constexpr std::size_t deepest_suite = 100;
constexpr int setup_error_status = 200;
constexpr int failure_status = 201;

// A program may raise the log's threshold or redirect the log at any time. The log then no longer says which case
// runs, and only the final report gives the results.
class Reader final : public ReportReader {
 public:
  Reader(const Run& run, CaseLog& log, ReaderOptions options)
      : ids_(run.cases), log_(log), options_(std::move(options)), cases_(ids_.size()) {
    for (std::uint32_t index = 0; index < ids_.size(); ++index) index_of_.emplace(ids_[index].name, index);
  }

  void on_report(std::string_view bytes) override {
    // The final report has no newline, so it is recognised by how a line starts.
    while (!in_results_ && !bytes.empty()) {
      const std::size_t newline = bytes.find('\n');
      std::string_view piece = bytes.substr(0, newline == std::string_view::npos ? newline : newline + 1);
      if (line_start_.size() < Results::opening.size()) {
        piece = piece.substr(0, Results::opening.size() - line_start_.size());
        line_start_ += piece;
      }
      bytes.remove_prefix(piece.size());
      if (line_start_ == Results::opening) {
        in_results_ = true;
        lines_ = {};
        results_.feed(Results::opening);
      } else {
        take_log_text(piece);
      }
      if (piece.ends_with('\n')) line_start_.clear();
    }
    results_.feed(bytes);
  }

  void on_output(Stream stream, std::string_view bytes) override { log_.output(listening_, stream, bytes); }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    const bool done = log_closed_ || gave_up_ || results_.is_whole() || !separate_results().empty();
    return done ? Progress::done : Progress::before_done;
  }

  [[nodiscard]] bool has_report() const override {
    return log_opened_ || log_closed_ || gave_up_ || in_results_ || separate_results().starts_with(Results::opening);
  }

  // Without the preload, a forked child that returns from the case's body writes the log and the report too.
  [[nodiscard]] bool distrusts_done() const override { return !options_.results_path.empty(); }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    on_report(separate_results());
    results_.flush();
    lines_.flush([this](std::string_view line) { take_line(line); });
    if (end.progress != Progress::done) place_the_end(end);
    if (results_.is_whole()) check_results();
    if (skip_those_left_out()) end.clean_status |= end.exit_status == setup_error_status;
    for (std::uint32_t index = 0; index < cases_.size(); ++index) report_failures(index);
    report_shared_failures();
    // A dependency's failure skips the case, and is reported where the dependency itself is run.
    if (other_failed_ && (end.exit_status == setup_error_status || end.exit_status == failure_status)) {
      end.clean_status = true;
    } else if (results_.is_whole() && !results_.module_passed() && !other_failed_) {
      end.clean_status = false;
    }
  }

 private:
  struct Case {
    bool entered = false;
    bool fatal = false;
    bool is_left_out = false;
    bool cleared = false;  // the final report shows that no outside failure affects it
    std::size_t errors = 0;
    std::vector<Failure> failures;  // held, since they may be expected
    std::optional<Outcome> outcome;
  };

  struct OpenSuite {
    std::string prefix;
    bool past_setup = false;
  };

  struct SharedFailure {
    std::string prefix;  // of the cases that it concerns
    Failure failure;
  };

  [[nodiscard]] std::string separate_results() const {
    return options_.results_path.empty() ? "" : read_file(options_.results_path).value_or("");
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view path) const {
    const auto found = index_of_.find(path);
    return found == index_of_.end() ? std::nullopt : std::optional(found->second);
  }

  void take_log_text(std::string_view text) {
    lines_.feed(text, [this](std::string_view line) { take_line(line); });
  }

  void take_line(std::string_view text) {
    const std::string whole = std::exchange(unfinished_, {}).append(text);
    const LogLine line = parse_log_line(whole);
    if (line.is_unfinished && whole.size() < longest_name && text.ends_with('\n')) {
      unfinished_ = whole;
      return;
    }
    if (line.kind != Kind::text && line.kind != Kind::checkpoint) continued_ = nullptr;
    switch (line.kind) {
      case Kind::entering: return enter(line);
      case Kind::leaving: return leave(line);
      case Kind::skipped: return skip(line);
      case Kind::error:
      case Kind::fatal_error: return add_error(line);
      case Kind::setup_error: return give_up(line);
      case Kind::checkpoint: return add_checkpoint(line);
      case Kind::chatter: return;
      case Kind::text:
      case Kind::warning:
      case Kind::info: return add_text(line.kind, whole);
    }
  }

  void enter(const LogLine& line) {
    suites_.back().past_setup = true;
    std::string path = suites_.back().prefix + std::string(line.name);
    if (line.unit == LogLine::Unit::test_case) {
      if (const auto index = find(path)) start(*index);
      running_ = std::move(path);
    } else if (suites_.size() < deepest_suite) {
      log_opened_ = true;
      suites_.push_back({line.unit == LogLine::Unit::module ? "" : path + "/"});
    }
  }

  void start(std::uint32_t index) {
    cases_[index].entered = true;
    cases_[index].outcome.reset();
    log_.start_case(listening_ = index);
  }

  void leave(const LogLine& line) {
    const auto left = std::exchange(running_, std::nullopt);
    if (line.unit != LogLine::Unit::test_case) {
      if (suites_.size() > 1) suites_.pop_back();
      log_closed_ |= line.unit == LogLine::Unit::module;
    } else if (const auto index = left == suites_.back().prefix + std::string(line.name) ? find(*left) : std::nullopt) {
      const Case& one = cases_[*index];
      end(*index, one.fatal || one.errors > expected_failures(ids_[*index]) ? Outcome::failed : Outcome::passed);
    }
  }

  void end(std::uint32_t index, Outcome outcome, std::string_view reason = "") {
    if (outcome == Outcome::passed) cases_[index].failures.clear();
    report_failures(index);
    cases_[index].outcome = outcome;
    log_.end_case(index, outcome, std::string(reason));
  }

  void skip(const LogLine& line) {
    suites_.back().past_setup = true;
    const std::string prefix = line.unit == LogLine::Unit::module ? "" : std::string(line.name) + "/";
    // Boost says this of every unit that was not selected.
    if (line.text == "disabled") {
      if (const auto index = find(line.name)) cases_[*index].is_left_out = true;
      for (std::uint32_t index = 0; index < ids_.size() && line.unit != LogLine::Unit::test_case; ++index) {
        cases_[index].is_left_out |= ids_[index].name.starts_with(prefix);
      }
      return;
    }
    if (line.unit == LogLine::Unit::test_case) {
      if (const auto index = find(line.name)) end(*index, Outcome::skipped, line.text);
      return;
    }
    for (std::uint32_t index = 0; index < ids_.size(); ++index) {
      if (ids_[index].name.starts_with(prefix)) end(index, Outcome::skipped, line.text);
    }
  }

  void add_error(const LogLine& line) {
    Failure failure{line.place.empty() ? Failure::Kind::exception : Failure::Kind::assertion, Stage::unknown,
                    line.place + std::string(line.text)};
    if (failure.kind == Failure::Kind::exception) log_.last_throw().explain(failure);
    auto index = find(line.name);
    if (!index && running_) index = find(*running_);
    if (index) {
      Case& one = cases_[*index];
      ++one.errors;
      one.fatal |= line.kind == Kind::fatal_error;
      if (one.failures.size() < most_failures) continued_ = &one.failures.emplace_back(std::move(failure));
    } else if (running_) {
      log_.output(listening_, Stream::out, "in the dependency " + *running_ + ": " + failure.text + "\n");
    } else if (shared_.size() < most_failures) {
      failure.stage = suites_.back().past_setup ? Stage::teardown : Stage::setup;
      shared_.push_back({suites_.back().prefix, std::move(failure)});
      continued_ = &shared_.back().failure;
    }
  }

  void give_up(const LogLine& line) {
    gave_up_ = true;
    found_no_case_ = line.text.starts_with("no test cases matching filter");
    if (shared_.empty()) shared_.push_back({"", {Failure::Kind::exception, Stage::setup, std::string(line.text)}});
  }

  // Boost sets checkpoints of its own around a case's fixture.
  void add_checkpoint(const LogLine& line) {
    if (continued_ == nullptr || continued_->text.size() >= longest_text) return;
    continued_->kind = Failure::Kind::exception;
    log_.last_throw().explain(*continued_);
    continued_->text += "\n" + line.place + std::string(line.text);
    if (continued_->stage != Stage::unknown) return;
    const auto says = [&](std::string_view words) { return line.text.ends_with(words); };
    if (says("\" fixture ctor") || says("\" fixture setup")) continued_->stage = Stage::setup;
    if (says("\" fixture dtor") || says("\" fixture teardown")) continued_->stage = Stage::teardown;
    if (says("\" test entry")) continued_->stage = Stage::test;
  }

  // Nothing marks a message, so one that follows an error reads as more of that error.
  void add_text(Kind kind, std::string_view text) {
    const std::string& level = options_.log_level;
    const bool hides_warnings = level.ends_with("error") || level == "cpp_exception" || level == "nothing";
    if (continued_ != nullptr) {
      if (continued_->text.size() < longest_text)
        continued_->text.append("\n").append(text.substr(0, text.rfind('\n')));
    } else if (!hides_warnings && (kind == Kind::warning || level != "warning")) {
      log_.output(listening_, Stream::out, text);
    }
  }

  void report_failures(std::uint32_t index) {
    continued_ = nullptr;
    for (Failure& failure : std::exchange(cases_[index].failures, {})) log_.fail(index, std::move(failure));
  }

  // Attributes an early end of the process to the right case.
  void place_the_end(ProcessEnded& end) {
    const auto named = find(case_on(end.stacks));
    if (named && !cases_[*named].entered) {
      for (std::uint32_t index = 0; index < cases_.size(); ++index) {
        if (index != *named && !cases_[index].outcome) log_.end_case(index, Outcome::unconfirmed, "");
      }
      return start(*named);
    }
    if (running_ && find(*running_)) return;
    std::uint32_t next = 0;
    const std::string prefix = running_ ? "" : suites_.back().prefix;
    while (next < ids_.size() && (cases_[next].outcome || !ids_[next].name.starts_with(prefix))) ++next;
    const bool any_ended = std::ranges::any_of(cases_, [](const Case& one) { return one.outcome.has_value(); });
    if (next == ids_.size() || end.stage == Stage::teardown) {
      if (any_ended && !running_) end.stage = Stage::teardown;
      if (any_ended || next == ids_.size()) return;
    }
    log_.start_case(next);
    if (!running_) return;
    end.stage = Stage::setup;
    log_.fail(next, {Failure::Kind::assertion, Stage::setup, "the process ended in its dependency " + *running_});
  }

  void check_results() {
    for (const Results::Case& reported : results_.cases()) {
      const bool passed = reported.result == "passed";
      const bool skipped = reported.result == "skipped";
      const auto index = find(reported.path);
      // Only the report says whether a dependency's errors were expected.
      other_failed_ |= !index && !passed && !skipped;
      if (!index) continue;
      Case& one = cases_[*index];
      one.cleared = !log_closed_ && !gave_up_ && passed && !reported.suite_failed;
      const bool ran = one.entered || reported.checked_something || one.cleared;
      if (!passed && !skipped) end(*index, Outcome::failed);
      if (!one.outcome && skipped) end(*index, Outcome::skipped);
      if (!one.outcome && passed && ran) end(*index, Outcome::passed);
    }
  }

  // Boost's listing ignores filters, so only the run shows one that `main` adds. True if that left nothing to run.
  bool skip_those_left_out() {
    bool skipped_all = found_no_case_;
    for (std::uint32_t index = 0; index < ids_.size(); ++index) {
      const bool skips = (found_no_case_ || cases_[index].is_left_out) && options_.has_fixed_name &&
                         options_.has_fixed_name(ids_[index]);
      if (skips) end(index, Outcome::skipped, "the program's own filter leaves it out");
      skipped_all &= skips;
    }
    if (skipped_all) shared_.clear();
    return skipped_all;
  }

  void report_shared_failures() {
    const bool fell_silent = results_.is_whole() && !log_closed_ && !gave_up_;
    for (SharedFailure& shared : shared_) {
      if (fell_silent) shared.failure.stage = Stage::unknown;
      for (std::uint32_t index = 0; index < ids_.size(); ++index) {
        if (!cases_[index].cleared && ids_[index].name.starts_with(shared.prefix)) log_.fail(index, shared.failure);
      }
    }
  }

  std::span<const CaseId> ids_;
  CaseLog& log_;
  ReaderOptions options_;
  std::unordered_map<std::string_view, std::uint32_t> index_of_;
  std::vector<Case> cases_;

  std::string line_start_;
  LineSplitter lines_;
  std::string unfinished_;
  bool in_results_ = false;
  Results results_{[this](std::string_view text) { take_log_text(text); }};

  std::vector<OpenSuite> suites_{1};    // the first stands for what is outside the master suite
  std::optional<std::string> running_;  // may be a dependency that was not asked for
  std::uint32_t listening_ = 0;         // the case that output goes to
  Failure* continued_ = nullptr;
  std::vector<SharedFailure> shared_;
  bool other_failed_ = false;
  bool log_opened_ = false;
  bool log_closed_ = false;
  bool gave_up_ = false;
  bool found_no_case_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> read_log(const Run& run, CaseLog& log, ReaderOptions options) {
  return std::make_unique<Reader>(run, log, std::move(options));
}

}  // namespace cordon::boost_test
