#include "frameworks/console/reader.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "frameworks/capped_text.hpp"
#include "frameworks/line_splitter.hpp"
#include "frameworks/numbers.hpp"
#include "frameworks/self_listing.hpp"

namespace cordon::console {
namespace {

using Meaning = Rule::Meaning;

constexpr std::size_t longest_details = std::size_t{1} << 16;

struct CompiledRule {
  explicit CompiledRule(const Rule& rule) : meaning(rule.meaning), pattern(rule.pattern, RE2::Latin1) {}

  [[nodiscard]] std::optional<std::string> match(const std::string& line) const {
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(std::max(pattern.NumberOfCapturingGroups(), 0)) + 1);
    if (!pattern.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size())))
      return std::nullopt;
    const auto named = std::find_if(groups.begin() + 1, groups.end(), [](const auto& group) { return !group.empty(); });
    return named == groups.end() ? std::string() : std::string(named->data(), named->size());
  }

  Meaning meaning;
  RE2 pattern;
};

std::string without_colour_or_line_end(std::string_view text) {
  static const RE2 colour(R"(\x1b\[[0-9;]*[mK]|^\xef\xbb\xbf)", RE2::Latin1);
  std::string line(text.substr(0, text.find_last_not_of("\r\n") + 1));
  RE2::GlobalReplace(&line, colour, "");
  return line;
}

// It needs no names: the program's own frames are more than `_start` and `main`. In a static one, all are its own.
bool has_exited_below_main(const std::vector<Stack>& stacks) {
  if (stacks.empty() || stacks.front().frames.empty()) return false;
  const std::vector<Frame>& frames = stacks.front().frames;
  const auto is_own = [&](const Frame& frame) { return frame.module == frames.back().module && !frame.inlined; };
  return !is_own(frames.front()) && std::ranges::count_if(frames, is_own) > 2;
}

class Reader final : public ReportReader {
 public:
  Reader(const Grammar& grammar, const Run& run, CaseLog& log)
      : log_(log),
        rules_(grammar.rules.begin(), grammar.rules.end()),
        may_be_silent_(grammar.may_be_silent),
        done_counts_cases_(grammar.done_counts_cases),
        between_cases_(run.supervision.output_limit) {}

  void on_output(Stream /*stream*/, std::string_view bytes) override {
    lines_.feed(bytes, [&](std::string_view line) { on_line(line); });
  }

  [[nodiscard]] bool wants_caught_fault() const override {
    return running_ && !running_->fault && has(Meaning::caught_fault);
  }
  void on_caught_fault(Failure&& fault) override { running_->fault = std::move(fault); }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    if (may_be_silent_ && !has_matched_) return Progress::no_report;
    if (has(Meaning::done)) return is_done_ ? Progress::done : Progress::before_done;
    return running_ && has(Meaning::pass) ? Progress::before_done : Progress::done;
  }

  [[nodiscard]] bool distrusts_done() const override { return may_be_silent_ && !has_matched_; }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    lines_.flush([&](std::string_view line) { on_line(line); });
    const bool exited = end.ending == Ending::exited;
    end.progress = progress(false);
    if (!has_matched_ && exited && end.exit_status == skip_exit_status) end.progress = Progress::no_report;
    if (distrusts_done() && exited && end.exit_status == 0 && has_exited_below_main(end.stacks))
      end.progress = Progress::before_done;
    if (!exited && !has(Meaning::done)) end.progress = Progress::before_done;
    const bool is_complete = end.progress == Progress::done;
    if (is_complete) leave_running_case();
    if (is_complete && latest_ == file_case) {
      if (!done_counts_cases_ && !has_failed_) {
        log_.fail(file_case, {Failure::Kind::protocol, Stage::unknown, "no line of its output names a case"});
      }
      const bool has_none = done_counts_cases_ && counted_ == 0 && !has_failed_;
      log_.end_case(file_case, has_none ? Outcome::skipped : Outcome::passed, has_none ? "it has no cases" : "");
    }
    if (running_ && !running_->details.empty()) {
      log_.fail(running_->index, {Failure::Kind::assertion, Stage::unknown, running_->details});
    }
    log_.output(is_complete ? latest_ : file_case, Stream::out, between_cases_.take());
  }

 private:
  struct Running {
    std::uint32_t index;
    std::string name;
    std::string details;
    Stage stage = Stage::unknown;
    std::optional<Failure> fault;  // which the program may have expected
    bool has_crashed = false;
  };

  [[nodiscard]] bool has(Meaning meaning) const {
    return std::ranges::any_of(rules_, [&](const CompiledRule& rule) { return rule.meaning == meaning; });
  }

  void on_line(std::string_view text) {
    running_ ? log_.output(running_->index, Stream::out, text) : between_cases_.append(text);
    const std::string line = without_colour_or_line_end(text);
    for (const CompiledRule& rule : rules_) {
      const auto captured = rule.match(line);
      if (!captured) continue;
      has_matched_ = true;
      obey(rule.meaning, *captured, line);
      if (rule.meaning != Meaning::start) return;
    }
  }

  void obey(Meaning meaning, const std::string& captured, const std::string& line) {
    switch (meaning) {
      case Meaning::nothing: return;
      case Meaning::begin: is_done_ = false; return;
      case Meaning::done_with_failures:
        if (!has_failed_) fail_file(Stage::unknown, line);
        [[fallthrough]];
      case Meaning::done:
        leave_running_case();
        if (done_counts_cases_) check_count(captured, line);
        is_done_ = true;
        return;
      case Meaning::start: return start_case(captured);
      case Meaning::pass: names_passes_ = true; return end_case(captured, Outcome::passed, line);
      case Meaning::fail: return end_case(captured, Outcome::failed, line);
      case Meaning::skip: return end_case(captured, Outcome::skipped, line);
      case Meaning::fail_running:
        if (running_) end_case("", Outcome::failed, line);
        return;
      case Meaning::shared_setup_failed: return fail_file(Stage::setup, line);
      case Meaning::shared_teardown_failed: return fail_file(Stage::teardown, line);
      case Meaning::detail:
      case Meaning::caught_fault:
      case Meaning::in_setup:
      case Meaning::in_teardown: return add_detail(meaning, captured);
    }
  }

  // The count starts again with each group, unless the program lets it run on.
  void check_count(const std::string& digits, const std::string& line) {
    const std::uint32_t named = latest_ - std::exchange(named_in_earlier_groups_, latest_);
    if (digits.empty()) return;
    const std::uint32_t count = value_of(digits);
    counted_ += count;
    if (count == named || count == latest_ || (count > named && !names_passes_)) return;
    has_failed_ = true;
    log_.fail(file_case, {Failure::Kind::protocol, Stage::unknown,
                          fmt::format("its output names {} cases, but its summary says: {}", named, line)});
    log_.end_case(file_case, Outcome::failed, "");
  }

  void add_detail(Meaning meaning, const std::string& text) {
    if (!running_) return;
    std::string& details = running_->details;
    if (details.size() < longest_details) details.append(details.empty() ? "" : "\n").append(text);
    running_->has_crashed |= meaning == Meaning::caught_fault;
    if (meaning == Meaning::in_setup) running_->stage = Stage::setup;
    if (meaning == Meaning::in_teardown) running_->stage = Stage::teardown;
  }

  void fail_file(Stage stage, const std::string& line) {
    has_failed_ = true;
    log_.fail(file_case, {Failure::Kind::assertion, stage, line});
    log_.end_case(file_case, Outcome::failed, "");
    log_.output(file_case, Stream::out, between_cases_.take());
  }

  // If no pattern marks a pass, a case passes by reaching the next one.
  void leave_running_case() {
    if (running_ && !has(Meaning::pass)) log_.end_case(running_->index, Outcome::passed, "");
    running_.reset();
  }

  bool add_case(const std::string& name) {
    leave_running_case();
    if (latest_ == most_found_cases) {
      log_.fail(latest_,
                {Failure::Kind::protocol, Stage::unknown, fmt::format("it named more than {} cases", latest_)});
      return false;
    }
    latest_ = log_.add_case(name.empty() ? fmt::format("case {}", latest_ + 1) : name);
    by_name_[name] = latest_;
    running_ = {latest_, name};
    is_done_ = false;
    log_.output(latest_, Stream::out, between_cases_.take());
    return true;
  }

  void start_case(const std::string& name) {
    if (add_case(name)) log_.start_case(latest_);
  }

  void end_case(const std::string& name, Outcome outcome, const std::string& line) {
    if (!running_ || !(name.empty() || name == running_->name)) {
      if (has(Meaning::start) || is_done_) {
        const auto known = name.empty() ? by_name_.end() : by_name_.find(name);
        if (name.empty() || known != by_name_.end()) {
          if (outcome == Outcome::failed) fail_again(name.empty() ? latest_ : known->second, line);
          return;
        }
      }
      if (!add_case(name)) return;
    }
    Running ended = *std::exchange(running_, std::nullopt);
    if (outcome == Outcome::failed) {
      if (ended.has_crashed) log_.fail(ended.index, std::move(ended.fault).value_or(Failure{Failure::Kind::crash}));
      log_.fail(ended.index, {Failure::Kind::assertion, ended.stage, ended.details.empty() ? line : ended.details});
      remember_failure(ended.index);
    }
    log_.end_case(ended.index, outcome, outcome == Outcome::skipped ? line : "");
  }

  // A line about a case that has ended, as in a summary. It can fail the case, but never pass it.
  void fail_again(std::uint32_t index, const std::string& line) {
    if (index < failed_.size() && failed_[index]) return;
    remember_failure(index);
    log_.fail(index, {Failure::Kind::assertion, Stage::unknown, line});
    log_.end_case(index, Outcome::failed, "");
  }

  void remember_failure(std::uint32_t index) {
    has_failed_ = true;
    failed_.resize(latest_ + 1);
    failed_[index] = true;
  }

  CaseLog& log_;
  std::deque<CompiledRule> rules_;
  bool may_be_silent_;
  bool done_counts_cases_;
  LineSplitter lines_;
  CappedText between_cases_;
  std::uint32_t named_in_earlier_groups_ = 0;
  std::uint32_t counted_ = 0;
  bool names_passes_ = false;
  bool has_matched_ = false;
  bool has_failed_ = false;
  bool is_done_ = false;
  std::optional<Running> running_;
  std::uint32_t latest_ = file_case;
  std::unordered_map<std::string, std::uint32_t> by_name_;  // the latest of each
  std::vector<bool> failed_;
};

}  // namespace

std::unique_ptr<ReportReader> read_lines(const Grammar& grammar, const Run& run, CaseLog& log) {
  return std::make_unique<Reader>(grammar, run, log);
}

}  // namespace cordon::console
